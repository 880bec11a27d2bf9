/**
 * Layout in two steps. `arrange` orders closed cards into layers, and fits new ones around those that it had.
 * `place` gives them their sizes, so opening a card only pushes down those below it.
 */

import { groupBy } from "../parts/groupBy";
import { layersOf, type Shape } from "./layers";
import { fitIn, type Item, pack } from "./pack";

export const HEADER_HEIGHT = 44;
export const ROW_HEIGHT = 22;
const CARD_GAP = 21;
const LANE_HEIGHT = 4;
const LEAST_ROOM = 300;
const LEAST_GAP = 30;

export type Box = { x: number; y: number; width: number; height: number };
type Size = { width: number; rows: number };
type Slot = { layer: number; y: number };

/** `lanes` has, for each link, where it crosses the layers between its ends. */
export type Arrangement = { slots: Map<string, Slot>; lanes: Map<string, Slot[]>; height: number };
export type Placement = { boxes: Map<string, Box>; lanes: Map<string, Box[]> };
type Step = Slot & Item;

/** Joins each link's ends through the layers between them. Links from one card share their lanes. */
function lanesOf(links: Shape["links"], slots: Map<string, Step>) {
  const shared = new Map<string, Step>();
  const lanes = new Map<string, Step[]>();
  for (const [id, source, target] of links) {
    const [from, to] = [slots.get(source), slots.get(target)] as [Step, Step];
    const lane = Array.from({ length: Math.abs(to.layer - from.layer) - 1 }, (_, at) => {
      const layer = from.layer + (at + 1) * Math.sign(to.layer - from.layer);
      const key = `${source} ${layer}`;
      if (!shared.has(key)) shared.set(key, { layer, y: 0, height: LANE_HEIGHT, neighbours: [] });
      return shared.get(key) as Step;
    });
    lanes.set(id, lane);
    [...lane, to].reduce((last, step) => {
      last.neighbours.push(step);
      step.neighbours.push(last);
      return step;
    }, from);
  }
  return lanes;
}

/** Gives their old heights to the steps that moved with the rest, and returns those. */
function hold(now: Omit<Arrangement, "height">, before: Arrangement) {
  const pairs = [
    ...[...now.slots].map(([id, slot]) => [slot, before.slots.get(id)]),
    ...[...now.lanes].flatMap(([id, lane]) => lane.map((slot, at) => [slot, before.lanes.get(id)?.[at]])),
  ].filter(([, old]) => old) as [Step, Slot][];
  const byShift = groupBy(pairs, ([step, old]) => step.layer - old.layer);
  const [most = []] = [...byShift.values()].sort((a, b) => b.length - a.length);
  for (const [step, old] of pairs) step.y = old.y;
  return new Set<Item>(most.map(([step]) => step));
}

export function arrange({ cards, links: all }: Shape, before?: Arrangement): Arrangement {
  const links = all.filter(([, source, target]) => source !== target);
  const slots = new Map<string, Step>();
  for (const [id, layer] of layersOf({ cards, links }, before?.slots ?? new Map())) {
    slots.set(id, { layer, y: 0, height: HEADER_HEIGHT + CARD_GAP, neighbours: [] });
  }
  const lanes = lanesOf(links, slots);
  const steps = [...slots.values(), ...new Set([...lanes.values()].flat())].sort((a, b) => a.layer - b.layer);
  const layers = [...groupBy(steps, ({ layer }) => layer).values()];
  if (!before) return { slots, lanes, height: pack(layers, LEAST_ROOM) };
  fitIn(layers, hold({ slots, lanes }, before));
  return { slots, lanes, height: before.height };
}

export function place({ slots, lanes, height }: Arrangement, sizeOf: (id: string) => Size): Placement {
  // The edges of a tall graph are steep, and need more room to be told apart.
  const layerGap = Math.min(120, Math.max(LEAST_GAP, height / 16));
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
