/** Puts cards into layers, from left to right. Cards that had a layer keep it, unless a new edge pushes them. */
import { groupBy } from "../parts/groupBy";

export type Shape = { cards: string[]; links: [id: string, source: string, target: string][] };

/** Sources before their readers, and relatives near each other. A cycle is entered where it is first met. */
function flowOrder({ cards, links }: Shape) {
  const incoming = groupBy(links, ([, , target]) => target);
  const read = new Set(links.map(([, source]) => source));
  const met = new Set<string>();
  const order: string[] = [];
  const visit = (id: string) => {
    if (met.has(id)) return;
    met.add(id);
    for (const [, source] of incoming.get(id) ?? []) visit(source);
    order.push(id);
  };
  for (const id of [...cards.filter((card) => !read.has(card)), ...cards]) visit(id);
  return order;
}

/** The result lists the cards in a good first order for each layer. */
export function layersOf(shape: Shape, before: Map<string, { layer: number }>): Map<string, number> {
  const order = flowOrder(shape);
  const turn = new Map(order.map((id, at) => [id, at]));
  const pairs = shape.links.map(([, ...ends]) =>
    ends.sort((a, b) => Number(turn.get(a)) - Number(turn.get(b))),
  );
  const [incoming, outgoing] = [groupBy(pairs, ([, to]) => to), groupBy(pairs, ([from]) => from)];
  const layers = new Map(order.map((id) => [id, before.get(id)?.layer]));
  const earliest = (id: string) => (incoming.get(id) ?? []).map(([from]) => Number(layers.get(from)) + 1);
  const latest = (id: string) =>
    Math.min(...(outgoing.get(id) ?? []).map(([, to]) => (layers.get(to) ?? Infinity) - 1));
  const fresh = order.filter((id) => !before.has(id)).reverse();

  for (const id of fresh) if (latest(id) < Infinity) layers.set(id, latest(id));
  for (const id of order) {
    const bounds = [...earliest(id), layers.get(id) ?? []].flat();
    layers.set(id, bounds.length ? Math.max(...bounds) : 0);
  }
  // Moving right shortens more edges than it lengthens.
  for (const id of fresh) {
    if ((outgoing.get(id)?.length ?? 0) > (incoming.get(id)?.length ?? 0)) layers.set(id, latest(id));
  }
  const used = [...new Set(layers.values())].sort((a = 0, b = 0) => a - b);
  return new Map(order.map((id) => [id, used.indexOf(layers.get(id))]));
}
