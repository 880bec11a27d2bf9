/**
 * Layout in two steps. `arrange` orders closed cards into layers, and depends on the graph's shape alone.
 * `place` gives them their sizes, so opening a card only pushes down those below it.
 */

import { Graph, layout } from "@dagrejs/dagre";
import { groupBy } from "../parts/groupBy";
import { type Item, pack } from "./pack";

export const HEADER_HEIGHT = 44;
export const ROW_HEIGHT = 22;
const CARD_GAP = 18;
const LANE_HEIGHT = 4;
const LEAST_ROOM = 300;

export type Box = { x: number; y: number; width: number; height: number };
type Size = { width: number; rows: number };
type Slot = { layer: number; y: number };

/** `lanes` has, for each link, where it crosses the layers between its ends. */
export type Arrangement = { slots: Map<string, Slot>; lanes: Map<string, Slot[]>; height: number };
export type Placement = { boxes: Map<string, Box>; lanes: Map<string, Box[]> };
export type Shape = { cards: string[]; links: [id: string, source: string, target: string][] };

/** Layers, and an order in each that has few crossings. The `y`s say only that order. */
function order({ cards, links }: Shape) {
  const graph = new Graph().setGraph({ rankdir: "LR" }).setDefaultEdgeLabel(() => ({}));
  // Numbers stand in for ids, since dagre keeps its nodes as the keys of plain objects.
  const keys = new Map(cards.map((id, at) => [id, `n${at}`]));
  const key = (id: string) => keys.get(id) ?? "";
  for (const id of cards) graph.setNode(key(id), { width: 100, height: HEADER_HEIGHT });
  for (const [, source, target] of links) graph.setEdge(key(source), key(target));
  layout(graph);

  const layerXs = [...new Set<number>(cards.map((id) => graph.node(key(id)).x))].sort((a, b) => a - b);
  const layers = new Map(layerXs.map((x, layer) => [x, layer]));
  const slotsAt = (points: { x: number; y: number }[]) =>
    points.flatMap(({ x, y }) => (layers.has(x) ? [{ layer: layers.get(x) ?? 0, y }] : []));
  const inner = (source: string, target: string) => graph.edge(key(source), key(target)).points.slice(1, -1);
  const slots = new Map(cards.map((id) => [id, slotsAt([graph.node(key(id))])[0] as Slot]));

  // Cards with the same neighbours can trade places, so they take the order in which they were given.
  const neighboursOf = (id: string) => [
    graph.predecessors(key(id))?.sort(),
    graph.successors(key(id))?.sort(),
  ];
  for (const twins of groupBy(cards, (id) => JSON.stringify(neighboursOf(id))).values()) {
    const places = twins.map((id) => slots.get(id) as Slot).sort((a, b) => a.y - b.y);
    for (const [at, id] of twins.entries()) slots.set(id, places[at] as Slot);
  }
  return { slots, lanes: new Map(links.map(([id, source, target]) => [id, slotsAt(inner(source, target))])) };
}

export function arrange(shape: Shape): Arrangement {
  const links = shape.links.filter(([, source, target]) => source !== target);
  const ordered = order({ ...shape, links });
  const item = (slot: Slot, height: number): Slot & Item => ({ ...slot, height, neighbours: [] });
  const slots = new Map([...ordered.slots].map(([id, slot]) => [id, item(slot, HEADER_HEIGHT + CARD_GAP)]));
  const lanes = new Map(
    [...ordered.lanes].map(([id, lane]) => [id, lane.map((slot) => item(slot, LANE_HEIGHT))]),
  );
  for (const [id, source, target] of links) {
    const chain = [slots.get(source), ...(lanes.get(id) ?? []), slots.get(target)];
    for (const [at, step] of chain.entries()) {
      step?.neighbours.push(...[chain[at - 1], chain[at + 1]].filter((other) => other !== undefined));
    }
  }
  const items = [...slots.values(), ...[...lanes.values()].flat()].sort(
    (a, b) => a.layer - b.layer || a.y - b.y,
  );
  const height = pack([...groupBy(items, ({ layer }) => layer).values()], LEAST_ROOM);
  return { slots, lanes, height };
}

export function place({ slots, lanes, height }: Arrangement, sizeOf: (id: string) => Size): Placement {
  // The edges of a tall graph are steep, and need more room to be told apart.
  const layerGap = Math.min(120, Math.max(34, height / 14));
  const cards = [...slots].map(([id, slot]) => ({ id, ...slot, ...sizeOf(id) }));
  const byLayer = groupBy(cards, (card) => card.layer);
  const layers: { x: number; width: number; opened: typeof cards }[] = [];
  for (let layer = 0, x = 0; layer < byLayer.size; layer++) {
    const members = byLayer.get(layer) ?? [];
    const width = Math.max(...members.map((card) => card.width));
    layers.push({ x, width, opened: members.filter((card) => card.rows) });
    x += width + layerGap;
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
