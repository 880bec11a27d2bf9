import { MiniMap, ReactFlow, useReactFlow } from "@xyflow/react";
import { type FocusEvent, useMemo, useRef } from "react";
import { type Address, type Move, useAddress } from "../address";
import { Actions, type CardNode, type GraphActions, nodeTypes } from "./Cards";
import { Controls, SMALLEST_ZOOM } from "./Controls";
import { revealing, type Size, useCamera } from "./camera";
import type { PlacedCard, Scene } from "./scene";
import { Wires } from "./Wires";

const MINIMAP_FROM = 30;

/** These keep their identity, so that a move to another address redraws only the cards that it changes. */
function useActions(): GraphActions {
  const now = useAddress();
  const latest = useRef(now);
  latest.current = now;
  return useMemo(() => {
    const go = (move: (from: Address) => Move) => latest.current.go(move(latest.current.address));
    return {
      select: (dataset, panel) => go((from) => ({ dataset, panel: panel ?? from.panel, edge: undefined })),
      toggle: (id) =>
        go(({ open }) => ({
          open: open.includes(id) ? open.filter((other) => other !== id) : [...open, id],
        })),
      light: (id) => go(({ column }) => ({ column: id === column ? undefined : id, edge: undefined })),
      unfold: (id) => go(({ more }) => ({ more: [...more, id] })),
      explain: (edge) => go(() => ({ edge })),
    };
  }, []);
}

/** A card that no choice touches keeps its node, which React Flow then neither draws nor measures again. */
function useNodes(cards: PlacedCard[], { dataset, open, column }: Address) {
  const plain = useMemo(
    () =>
      cards.map((placed): CardNode => {
        const { x, y, ...size } = placed.box;
        const data = { ...placed, selected: false, open: false };
        return {
          id: placed.card.id,
          type: "card",
          position: { x, y },
          ...size,
          measured: size,
          handles: [],
          data,
        };
      }),
    [cards],
  );
  return useMemo(
    () =>
      plain.map((node) => {
        const choices = { selected: node.id === dataset, open: open.includes(node.id), column };
        return choices.selected || choices.open || node.data.rows.length
          ? { ...node, data: { ...node.data, ...choices } }
          : node;
      }),
    [plain, dataset, open, column],
  );
}

type Props = { scene: Scene; screen: Size; subject: string; centre?: string };

export function Canvas({ scene: { cards, wires }, screen, subject, centre }: Props) {
  const { address } = useAddress();
  const actions = useActions();
  const flow = useReactFlow();
  const onSteer = useCamera({ cards, screen, subject, centre });
  const nodes = useNodes(cards, address);

  const followKeyboard = ({ target }: FocusEvent) => {
    const id = target.matches(":focus-visible") && target.closest("[data-id]")?.getAttribute("data-id");
    const box = cards.find(({ card }) => card.id === id)?.box;
    if (box) flow.setViewport(revealing(box, flow.getViewport(), screen));
  };

  return (
    <Actions value={actions}>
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
      >
        <Wires wires={wires} chosen={address.edge} selectedCard={address.dataset} choose={actions.explain} />
        <Controls cards={cards} screen={screen} onSteer={onSteer} />
        {cards.length >= MINIMAP_FROM && <MiniMap pannable style={{ width: 130, height: 90 }} />}
      </ReactFlow>
    </Actions>
  );
}
