import { ViewportPortal } from "@xyflow/react";
import { memo } from "react";
import { go } from "../address";
import type { Edge } from "../api/types";
import type { Wire } from "./scene";

const TONES: Wire["tone"][] = ["plain", "lit", "dimmed"];

type LineProps = Pick<Wire, "id" | "path" | "tone"> & Partial<Pick<Edge, "from" | "to" | "kind">>;

const Line = memo(({ id, path, tone, from, to, kind, chosen }: LineProps & { chosen: boolean }) => (
  // biome-ignore lint/a11y/noStaticElementInteractions: the dataset panel has the same facts, for the keyboard
  <g
    data-tone={tone}
    data-kind={kind}
    data-from={from}
    data-to={to}
    data-chosen={chosen}
    onClick={() => go({ edge: id })}
  >
    <path className="lineal-wire" d={path} markerEnd={`url(#lineal-arrow-${tone})`} />
    <path className="lineal-wire-target" d={path} />
  </g>
));

type Props = { wires: Wire[]; selectedCard?: string; chosen?: string };

/** All edges in one drawing, with the lit ones on top. */
export function Wires({ wires, selectedCard, chosen }: Props) {
  const toneOf = ({ tone, source, target }: Wire) =>
    tone === "plain" && (source === selectedCard || target === selectedCard) ? "lit" : tone;
  const height = (wire: Wire) => (toneOf(wire) !== "lit" ? 0 : wire.edges[0]?.kind === "indirect" ? 1 : 2);
  const stacked = wires.toSorted((a, b) => height(a) - height(b));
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
          <Line
            key={wire.id}
            id={wire.id}
            path={wire.path}
            tone={toneOf(wire)}
            from={wire.edges[0]?.from}
            to={wire.edges[0]?.to}
            kind={wire.tone === "lit" ? wire.edges[0]?.kind : undefined}
            chosen={wire.id === chosen}
          />
        ))}
      </svg>
    </ViewportPortal>
  );
}
