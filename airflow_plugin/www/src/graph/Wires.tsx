import { ViewportPortal } from "@xyflow/react";
import { memo, type ReactNode } from "react";
import { go } from "../address";
import type { Edge } from "../api/types";
import type { Wire } from "./scene";

type Tone = "plain" | "lit";
type LineProps = Pick<Wire, "id" | "path"> & Partial<Pick<Edge, "from" | "to" | "kind">>;

const DENSE_FROM = 100;

const Line = memo(
  ({ id, path, tone, from, to, kind, chosen }: LineProps & { tone: Tone; chosen: boolean }) => {
    // For the pointer only: the dataset panel has the same facts for the keyboard.
    const shared = { d: path, onClick: () => go({ edge: id }) };
    return (
      <>
        {tone === "lit" && <path className="lineal-wire-target" {...shared} />}
        <path
          className="lineal-wire"
          data-kind={kind}
          data-from={from}
          data-to={to}
          data-chosen={chosen}
          markerEnd={`url(#lineal-arrow-${tone})`}
          {...shared}
        />
      </>
    );
  },
);

type SheetProps = { tone: Tone; wires: Wire[]; chosen?: string; children?: ReactNode };

function Sheet({ tone, wires, chosen, children }: SheetProps) {
  return (
    <svg className="lineal-wires" data-tone={tone} data-dense={wires.length > DENSE_FROM} aria-hidden="true">
      {children}
      <marker
        id={`lineal-arrow-${tone}`}
        markerUnits="userSpaceOnUse"
        markerWidth={7}
        markerHeight={8}
        refX={6}
        refY={4}
        orient="auto"
      >
        <path d="M0,0 L7,4 L0,8 z" />
      </marker>
      {wires.map(({ id, path, onPath, edges: [edge] }) => (
        <Line
          key={id}
          {...{ id, path, tone }}
          from={edge?.from}
          to={edge?.to}
          kind={onPath ? edge?.kind : undefined}
          chosen={id === chosen}
        />
      ))}
    </svg>
  );
}

type Props = { wires: Wire[]; hasPath: boolean; selectedCard?: string; chosen?: string };

/** A path lies above a veil that dims all the rest, which is far quicker than restyling each card. */
export function Wires({ wires, hasPath, selectedCard, chosen }: Props) {
  const isLit = ({ onPath, source, target }: Wire) =>
    hasPath ? onPath : source === selectedCard || target === selectedCard;
  const height = (wire: Wire) => Number(wire.edges[0]?.kind !== "indirect");
  return (
    <ViewportPortal>
      <Sheet tone="plain" wires={wires.filter((wire) => !isLit(wire))} chosen={chosen} />
      <Sheet tone="lit" wires={wires.filter(isLit).sort((a, b) => height(a) - height(b))} chosen={chosen}>
        {hasPath && <rect className="lineal-veil" x={-1e5} y={-1e5} width={2e5} height={2e5} />}
      </Sheet>
    </ViewportPortal>
  );
}
