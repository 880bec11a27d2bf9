import { ViewportPortal } from "@xyflow/react";
import { memo } from "react";
import type { Wire } from "./scene";

const TONES: Wire["tone"][] = ["plain", "lit", "dimmed"];

type LineProps = { wire: Wire; tone: Wire["tone"]; chosen: boolean; choose: (wireId: string) => void };

const Line = memo(({ wire: { id, path, edges, tone: onPath }, tone, chosen, choose }: LineProps) => (
  // biome-ignore lint/a11y/noStaticElementInteractions: the dataset panel has the same facts, for the keyboard
  <g
    data-tone={tone}
    data-kind={onPath === "lit" ? edges[0]?.kind : undefined}
    data-from={edges[0]?.from}
    data-to={edges[0]?.to}
    data-chosen={chosen}
    onClick={() => choose(id)}
  >
    <path className="lineal-wire" d={path} markerEnd={`url(#lineal-arrow-${tone})`} />
    <path className="lineal-wire-target" d={path} />
  </g>
));

type Props = { wires: Wire[]; selectedCard?: string; chosen?: string; choose: (wireId: string) => void };

/** All edges in one drawing, with the lit ones on top. */
export function Wires({ wires, selectedCard, chosen, choose }: Props) {
  const toneOf = ({ tone, source, target }: Wire) =>
    tone === "plain" && (source === selectedCard || target === selectedCard) ? "lit" : tone;
  const stacked = wires.toSorted((a, b) => Number(toneOf(a) === "lit") - Number(toneOf(b) === "lit"));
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
        {stacked.map((wire) => (
          <Line key={wire.id} wire={wire} tone={toneOf(wire)} chosen={wire.id === chosen} choose={choose} />
        ))}
      </svg>
    </ViewportPortal>
  );
}
