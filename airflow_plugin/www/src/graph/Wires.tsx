import { ViewportPortal } from "@xyflow/react";
import type { Wire } from "./scene";

const TONES: Wire["tone"][] = ["plain", "near", "lit", "dimmed"];

type Props = { wires: Wire[]; chosen?: string; choose: (wireId: string) => void };

/** All edges in one drawing. What a click on one shows is also in the dataset panel, for the keyboard. */
export function Wires({ wires, chosen, choose }: Props) {
  return (
    <ViewportPortal>
      <svg className="lineal-wires" aria-hidden="true">
        {TONES.map((tone) => (
          <marker
            key={tone}
            id={`lineal-arrow-${tone}`}
            data-tone={tone}
            markerUnits="userSpaceOnUse"
            markerWidth={7}
            markerHeight={8}
            refX={6}
            refY={4}
            orient="auto"
          >
            <path d="M0,0 L7,4 L0,8 z" />
          </marker>
        ))}
        {wires.map(({ id, path, tone, edges: [edge] }) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: see above
          <g
            key={id}
            data-tone={tone}
            data-kind={edge?.kind}
            data-from={edge?.from}
            data-to={edge?.to}
            data-chosen={id === chosen}
            onClick={() => choose(id)}
          >
            <path className="lineal-wire" d={path} markerEnd={`url(#lineal-arrow-${tone})`} />
            <path className="lineal-wire-target" d={path} />
          </g>
        ))}
      </svg>
    </ViewportPortal>
  );
}
