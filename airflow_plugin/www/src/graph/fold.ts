/** Folds wide parts of a graph into counted groups, so that what is drawn stays bounded. */

import type { Edge } from "../api/types";
import { groupBy } from "../parts/groupBy";
import { type Card, type Dataset, type Lineage, type Link, linkId } from "./model";

const FAN = { foldsAbove: 9, keeps: 6 };
const LAYER = { foldsAbove: 20, keeps: 16 };
export const UNFOLD_STEP = 12;

const naturally = new Intl.Collator("en", { numeric: true });

/** Of equally interesting datasets, a fold shows those that come first. */
export const inNameOrder = (lineage: Lineage): Lineage => ({
  ...lineage,
  nodes: lineage.nodes.toSorted((a, b) => naturally.compare(a.name, b.name)),
});

export type Wishes = {
  /** Never folded. */
  pinned: Set<string>;
  /** On the lit path: each fold shows some of these as well. */
  lit: { has: (id: string) => boolean };
  /** A group's id, once for each time that it was asked for more. */
  more: string[];
};

export type Folded = { cards: Card[]; links: Link[]; cardOf: (datasetId: string) => string };

/** The longest way from a source to each dataset. A cycle is entered where it is first met. */
function depths(nodes: Dataset[], edges: Edge[]) {
  const outgoing = groupBy(edges, (edge) => edge.source_id);
  const incoming = groupBy(edges, (edge) => edge.target_id);
  const waiting = new Map(nodes.map(({ id }) => [id, incoming.get(id)?.length ?? 0]));
  const depth = new Map<string, number>();
  const sources = nodes.filter(({ id }) => !incoming.has(id));
  for (const start of [...sources, ...nodes]) {
    const ready = [start.id];
    for (const id of ready) {
      if (!waiting.delete(id)) continue;
      for (const { target_id: next } of outgoing.get(id) ?? []) {
        const left = waiting.get(next);
        if (left === undefined) continue;
        depth.set(next, Math.max(depth.get(next) ?? 0, (depth.get(id) ?? 0) + 1));
        waiting.set(next, left - 1);
        if (left === 1) ready.push(next);
      }
    }
  }
  return (id: string) => depth.get(id) ?? 0;
}

/** Those in trouble first, then the Dag's own, then the best connected. */
function byInterest(nodes: Dataset[], edges: Edge[]) {
  const ends = groupBy(
    edges.flatMap((edge) => [edge.source_id, edge.target_id]),
    (id) => id,
  );
  const interest = (node: Dataset) =>
    (node.drift || node.last_state === "failed" ? 2e6 : 0) +
    (node.side === "start" ? 1e6 : 0) +
    (ends.get(node.id)?.length ?? 0);
  return nodes
    .map((node) => ({ node, score: interest(node) }))
    .sort((a, b) => b.score - a.score)
    .map(({ node }) => node);
}

function linksBetween(edges: Edge[], cardOf: Folded["cardOf"]): Link[] {
  const links = new Map<string, Link>();
  for (const edge of edges) {
    const [source, target] = [cardOf(edge.source_id), cardOf(edge.target_id)];
    if (source === target && source !== edge.source_id) continue;
    const id = linkId(source, target);
    const link = links.get(id) ?? { id, source, target, edges: [] };
    link.edges.push(edge);
    links.set(id, link);
  }
  return [...links.values()];
}

/** Only datasets of one depth share a group, so folding makes no cycle that the data does not have. */
export function fold(lineage: Lineage, { pinned, lit, more }: Wishes): Folded {
  const known = new Set(lineage.nodes.map(({ id }) => id));
  const edges = lineage.edges.filter((edge) => known.has(edge.source_id) && known.has(edge.target_id));
  const between = edges.filter((edge) => edge.source_id !== edge.target_id);
  const depthOf = depths(lineage.nodes, between);
  const nodes = byInterest(lineage.nodes, between);
  const groupOf = new Map<string, string>();
  const asked = new Set<string>();

  const gather = (group: string, candidates: Dataset[], { foldsAbove, keeps }: typeof FAN) => {
    const loose = candidates.filter(({ id }) => !groupOf.has(id) && !asked.has(id));
    if (loose.length <= foldsAbove) return;
    const shown = keeps + UNFOLD_STEP * more.filter((id) => id === group).length;
    const shownLit = new Set(loose.filter(({ id }) => lit.has(id)).slice(0, shown));
    const hidden = loose.slice(shown).filter((node) => !pinned.has(node.id) && !shownLit.has(node));
    if (hidden.length > 1) for (const { id } of hidden) groupOf.set(id, group);
    // What was unfolded on request must not vanish into another group.
    if (shown > keeps) for (const { id } of loose) asked.add(id);
  };

  const roles = new Map<string, string>();
  const order = new Map(nodes.map((node, at) => [node.id, at]));
  for (const [verb, near, far] of [
    ["read", "source_id", "target_id"],
    ["feed", "target_id", "source_id"],
  ] as const) {
    const wide = [...groupBy(between, (edge) => edge[near]).values()].filter(
      (fan) => fan.length > FAN.foldsAbove,
    );
    const fans = groupBy(wide.flat(), (edge) => `${verb}.${edge[near]}.${depthOf(edge[far])}`);
    for (const [group, fan] of [...fans].sort(([, a], [, b]) => b.length - a.length)) {
      const hub = nodes[order.get(fan[0]?.[near] ?? "") ?? 0] as Dataset;
      if (groupOf.has(hub.id)) continue;
      const places = [...new Set(fan.map((edge) => order.get(edge[far]) ?? 0))].sort((a, b) => a - b);
      gather(
        group,
        places.flatMap((at) => nodes[at] ?? []),
        FAN,
      );
      roles.set(group, `${verb} ${hub.label}`);
    }
  }
  for (const [depth, layer] of groupBy(nodes, ({ id }) => depthOf(id))) {
    // In a crowded layer the fans' own groups would be a crowd too, so they join the layer's.
    const groups = new Set(layer.flatMap(({ id }) => groupOf.get(id) ?? []));
    if (groups.size > FAN.keeps) for (const { id } of layer) groupOf.delete(id);
    gather(`layer.${depth}`, layer, LAYER);
  }

  const cardOf = (id: string) => groupOf.get(id) ?? id;
  const groupsLast = lineage.nodes.toSorted((a, b) => Number(groupOf.has(a.id)) - Number(groupOf.has(b.id)));
  const cards = [...groupBy(groupsLast, ({ id }) => cardOf(id))].map(([id, members]): Card => {
    const [dataset] = members;
    return dataset?.id === id ? { id, dataset } : { id, members, role: roles.get(id) ?? "at this step" };
  });
  return { cards, links: linksBetween(edges, cardOf), cardOf };
}
