import { MiniMap, ReactFlow, useReactFlow } from "@xyflow/react";
import { type FocusEvent, useMemo, useRef } from "react";
import { type Address, useAddress } from "../address";
import type { Size } from "../parts/useSize";
import { type CardNode, nodeTypes } from "./Cards";
import { Controls } from "./Controls";
import { revealing, useCamera } from "./camera";
import type { PlacedCard, Scene } from "./scene";
import { Wires } from "./Wires";

const ABOVE_THE_VEIL = 2;
const MINIMAP_FROM = { cards: 30, width: 700 };
const MINIMAP_SIZE = { width: 130, height: 90 };

/** By content, since a graph that grows has new objects for its old datasets. */
function same(a: unknown, b: unknown): boolean {
  if (a === b || !(a instanceof Object && b instanceof Object)) return a === b;
  const entries = Object.entries(a);
  return (
    entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => same(value, Reflect.get(b, key)))
  );
}

/** A card that a change does not touch keeps its node, which React Flow then does not draw again. */
function useNodes(cards: PlacedCard[], { dataset, open, column }: Address) {
  const last = useRef(new Map<string, CardNode>());
  return useMemo(() => {
    const nodes = cards.map(({ card, box: { x, y, ...size }, rows, onPath }): CardNode => {
      const { id } = card;
      const chosen = { selected: id === dataset, open: open.includes(id), column: rows.length ? column : "" };
      const old = last.current.get(id);
      const data = { ...card, ...chosen, rows, onPath };
      const isSame = old && same(data, old.data);
      if (isSame && same({ x, y }, old.position) && old.width === size.width && old.height === size.height)
        return old;
      const position = { x, y };
      return {
        id,
        type: "card",
        position,
        ...size,
        measured: size,
        handles: [],
        zIndex: onPath || chosen.selected ? ABOVE_THE_VEIL : 0,
        data: isSame ? old.data : data,
      };
    });
    last.current = new Map(nodes.map((node) => [node.id, node]));
    return nodes;
  }, [cards, dataset, open, column]);
}

type Props = { scene: Scene; screen: Size; subject: string; centre?: string };

export function Canvas({ scene: { cards, wires }, screen, subject, centre }: Props) {
  const address = useAddress();
  const flow = useReactFlow();
  const onSteer = useCamera({ cards, screen, subject, centre });
  const nodes = useNodes(cards, address);

  const followKeyboard = ({ target }: FocusEvent) => {
    const id = target.matches(":focus-visible") && target.closest("[data-id]")?.getAttribute("data-id");
    const box = cards.find(({ card }) => card.id === id)?.box;
    if (box) flow.setViewport(revealing(box, flow.getViewport(), screen));
  };

  return (
    <ReactFlow
      id="lineal"
      aria-label="Lineage graph"
      nodes={nodes}
      nodeTypes={nodeTypes}
      minZoom={0.05}
      maxZoom={2}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      elementsSelectable={false}
      disableKeyboardA11y
      zoomOnDoubleClick={false}
      deleteKeyCode={null}
      panActivationKeyCode={null}
      onMove={(event) => event && onSteer()}
      onFocus={followKeyboard}
    >
      <Wires
        wires={wires}
        hasPath={cards.some(({ onPath }) => onPath)}
        chosen={address.edge}
        selectedCard={address.dataset}
      />
      <Controls screen={screen} onSteer={onSteer} />
      {cards.length >= MINIMAP_FROM.cards && screen.width >= MINIMAP_FROM.width && (
        <MiniMap pannable style={MINIMAP_SIZE} />
      )}
    </ReactFlow>
  );
}
