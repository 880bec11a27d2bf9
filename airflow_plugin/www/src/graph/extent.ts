/** Makes a graph larger, a hop at a time, or smaller, by kind. */
import type { Edge } from "../api/types";
import { groupBy } from "../parts/groupBy";
import { joined, type Lineage } from "./model";

/** Each of `hops` is a dataset's graph, one hop deep on one side. */
export function grownBy(lineage: Lineage, hops: Lineage[]): Lineage {
  // A restricted step's id holds only within one answer.
  const own = (id: string, at: number) => (id.startsWith("restricted") ? `${id}-${at}` : id);
  const nodes = hops.flatMap((hop, at) =>
    hop.nodes.filter(({ side }) => side !== "start").map((node) => ({ ...node, id: own(node.id, at) })),
  );
  const edges = hops.flatMap((hop, at) =>
    hop.edges.map((edge) => ({
      ...edge,
      source_id: own(edge.source_id, at),
      target_id: own(edge.target_id, at),
    })),
  );
  return { ...joined(lineage, nodes, edges), truncated: [lineage, ...hops].some((each) => each.truncated) };
}

/** Counts, for each dataset, the neighbours that one more hop would bring. */
export function withUnseen(lineage: Lineage): Lineage {
  const between = lineage.edges.filter((edge) => edge.source_id !== edge.target_id);
  const incoming = groupBy(between, (edge) => edge.target_id);
  const outgoing = groupBy(between, (edge) => edge.source_id);
  const nodes = lineage.nodes.map((node) => {
    const unseenUp = Math.max(0, (node.inputs ?? 0) - (incoming.get(node.id)?.length ?? 0));
    const unseenDown = Math.max(0, (node.outputs ?? 0) - (outgoing.get(node.id)?.length ?? 0));
    return unseenUp || unseenDown ? { ...node, unseenUp, unseenDown } : node;
  });
  return { ...lineage, nodes };
}

/** What flows through a hidden dataset becomes an edge from its sources to its readers. */
export function withoutKinds(lineage: Lineage, types: string[]): Lineage {
  const hidden = new Set(lineage.nodes.filter(({ type }) => types.includes(type)).map(({ id }) => id));
  if (!hidden.size) return lineage;
  const nodes = lineage.nodes.filter(({ id }) => !hidden.has(id));
  const outgoing = groupBy(lineage.edges, (edge) => edge.source_id);
  const edges = nodes.flatMap(({ id, name }) => {
    const reached = new Map<string, Edge>();
    const passed = new Set([id]);
    for (const step of passed) {
      for (const edge of outgoing.get(step) ?? []) {
        if (hidden.has(edge.target_id)) passed.add(edge.target_id);
        else if (!reached.has(edge.target_id))
          reached.set(edge.target_id, { ...edge, source_id: id, from: name });
      }
    }
    return [...reached.values()];
  });
  return { ...lineage, nodes, edges };
}
