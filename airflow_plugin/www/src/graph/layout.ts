/**
 * Layout in two steps. `arrange` orders closed cards into layers, and depends on the graph's shape alone.
 * `place` gives them their sizes, so opening a card only pushes down those below it.
 */
import { Graph, layout } from "@dagrejs/dagre";

export const HEADER_HEIGHT = 44;
export const ROW_HEIGHT = 22;
const LAYER_GAP = 36;
const CARD_GAP = 16;
const NOMINAL_WIDTH = 100;

export type Box = { x: number; y: number; width: number; height: number };
type Size = { width: number; rows: number };
type Slot = { layer: number; y: number };

/** `lanes` has, for each link, where it crosses the layers between its ends. */
export type Arrangement = { slots: Map<string, Slot>; lanes: Map<string, Slot[]> };
export type Placement = { boxes: Map<string, Box>; lanes: Map<string, Box[]> };
export type Shape = { cards: string[]; links: [id: string, source: string, target: string][] };

export function arrange({ cards, links }: Shape): Arrangement {
  const graph = new Graph()
    .setGraph({ rankdir: "LR", nodesep: CARD_GAP, edgesep: 6, ranksep: LAYER_GAP })
    .setDefaultEdgeLabel(() => ({}));
  // Numbers stand in for ids, since dagre keeps its nodes as the keys of plain objects.
  const keys = new Map(cards.map((id, at) => [id, `n${at}`]));
  const key = (id: string) => keys.get(id) ?? "";
  const between = links.filter(([, source, target]) => source !== target);
  for (const id of cards) graph.setNode(key(id), { width: NOMINAL_WIDTH, height: HEADER_HEIGHT });
  for (const [, source, target] of between) graph.setEdge(key(source), key(target));
  layout(graph);

  const layerXs = [...new Set<number>(cards.map((id) => graph.node(key(id)).x))].sort((a, b) => a - b);
  const layers = new Map(layerXs.map((x, layer) => [x, layer]));
  const slotsAt = (points: { x: number; y: number }[]) =>
    points.flatMap(({ x, y }) => (layers.has(x) ? [{ layer: layers.get(x) ?? 0, y }] : []));
  const inner = (source: string, target: string) => graph.edge(key(source), key(target)).points.slice(1, -1);
  return {
    slots: new Map(cards.flatMap((id) => slotsAt([graph.node(key(id))]).map((slot) => [id, slot]))),
    lanes: new Map(between.map(([id, source, target]) => [id, slotsAt(inner(source, target))])),
  };
}

export function place({ slots, lanes }: Arrangement, sizeOf: (id: string) => Size): Placement {
  const cards = [...slots].map(([id, slot]) => ({ id, ...slot, ...sizeOf(id) }));
  const byLayer = Map.groupBy(cards, (card) => card.layer);
  const layers: { x: number; width: number; opened: typeof cards }[] = [];
  for (let layer = 0, x = 0; layer < byLayer.size; layer++) {
    const members = byLayer.get(layer) ?? [];
    const width = Math.max(...members.map((card) => card.width));
    layers.push({ x, width, opened: members.filter((card) => card.rows) });
    x += width + LAYER_GAP;
  }

  const lineAt = ({ layer, y }: Slot): Box => {
    const { x = 0, width = 0, opened = [] } = layers[layer] ?? {};
    const rowsAbove = opened.reduce((rows, card) => rows + (card.y < y ? card.rows : 0), 0);
    return { x, width, y: y + rowsAbove * ROW_HEIGHT, height: 0 };
  };
  const boxOf = (card: (typeof cards)[number]): Box => {
    const line = lineAt(card);
    return { ...line, y: line.y - HEADER_HEIGHT / 2, height: HEADER_HEIGHT + card.rows * ROW_HEIGHT };
  };
  return {
    boxes: new Map(cards.map((card) => [card.id, boxOf(card)])),
    lanes: new Map([...lanes].map(([id, crossings]) => [id, crossings.map(lineAt)])),
  };
}

export function boundsOf(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}
