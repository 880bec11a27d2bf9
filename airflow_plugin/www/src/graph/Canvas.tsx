import { MiniMap, ReactFlow, useReactFlow } from "@xyflow/react";
import { type FocusEvent, useMemo, useRef } from "react";
import { type Address, useAddress } from "../address";
import { type CardNode, nodeTypes } from "./Cards";
import { Controls, SMALLEST_ZOOM } from "./Controls";
import { revealing, type Size, useCamera } from "./camera";
import type { PlacedCard, Scene } from "./scene";
import { useForesight } from "./useForesight";
import { Wires } from "./Wires";

const MINIMAP_FROM = 30;
const MINIMAP_SIZE = { width: 130, height: 90 };

const same = (a: object, b: object) =>
  Object.entries(a).every(([key, value]) => Reflect.get(b, key) === value);

/** A card that a change does not touch keeps its node, which React Flow then does not draw again. */
function useNodes(cards: PlacedCard[], { dataset, open, column }: Address) {
  const last = useRef(new Map<string, CardNode>());
  return useMemo(() => {
    const nodes = cards.map(({ card, box: { x, y, ...size }, rows, dimmed }): CardNode => {
      const { id } = card;
      const chosen = { selected: id === dataset, open: open.includes(id), column: rows.length ? column : "" };
      const data = { ...card, ...chosen, rows, dimmed };
      const old = last.current.get(id);
      const isSame = old && same(data, old.data);
      if (isSame && same({ x, y }, old.position) && same(size, old)) return old;
      const position = { x, y };
      return {
        id,
        type: "card",
        position,
        ...size,
        measured: size,
        handles: [],
        data: isSame ? old.data : data,
      };
    });
    last.current = new Map(nodes.map((node) => [node.id, node]));
    return nodes;
  }, [cards, dataset, open, column]);
}

type Props = { scene: Scene; screen: Size; subject: string; centre?: string };

export function Canvas({ scene: { cards, wires }, screen, subject, centre }: Props) {
  const { address } = useAddress();
  const flow = useReactFlow();
  const foresee = useForesight();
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
      minZoom={SMALLEST_ZOOM}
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
      onFocusCapture={foresee}
      onPointerOver={foresee}
    >
      <Wires wires={wires} chosen={address.edge} selectedCard={address.dataset} />
      <Controls screen={screen} onSteer={onSteer} />
      {cards.length >= MINIMAP_FROM && <MiniMap pannable style={MINIMAP_SIZE} />}
    </ReactFlow>
  );
}
