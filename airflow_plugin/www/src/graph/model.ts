import type { Edge, GraphNode, Node, Trace } from "../api/types";
import { groupBy } from "../parts/groupBy";
import { lastPart, parentName } from "../parts/words";

/** Datasets that come from a trace lack the marks that a Dag's graph has. */
export type Dataset = Node & Partial<GraphNode>;
export type Lineage = { nodes: Dataset[]; edges: Edge[]; truncated: boolean };

/** One box on the canvas: a dataset, or a fold of several. */
export type Card = { id: string; dataset: Dataset } | { id: string; members: Dataset[] };
/** All the edges from one card to another. */
export type Link = { id: string; source: string; target: string; edges: Edge[] };

export const linkId = (source: string, target: string) => `${source}~${target}`;

export const startOf = (trace: Trace | undefined) => trace?.nodes.find((node) => node.side === "start");

/** A column's trace, sorted into the datasets that it crosses. */
export type ColumnPath = {
  trace: Trace;
  /** Every dataset on the path. One that only reads it, such as a dashboard, has no columns. */
  columns: Map<string, Node[]>;
  datasetOf: (nodeId: string) => string;
};

/** A restricted step's id holds only within one answer, so it must not meet the graph's own. */
const ownerOf = (node: Node) => node.dataset_id ?? (node.type === "restricted" ? `path-${node.id}` : node.id);

export function columnPath(trace: Trace): ColumnPath {
  const owners = new Map(trace.nodes.map((node) => [node.id, ownerOf(node)]));
  const datasetOf = (id: string) => owners.get(id) ?? id;
  const groups = groupBy(trace.nodes, (node) => datasetOf(node.id));
  const columns = new Map([...groups].map(([id, nodes]) => [id, nodes.filter((node) => node.dataset_id)]));
  return { trace, columns, datasetOf };
}

function standInDataset(node: Node): Dataset {
  if (!node.dataset_id) return { ...node, id: ownerOf(node) };
  const name = parentName(node);
  const label = lastPart(name);
  return { ...node, id: node.dataset_id, dataset_id: null, name, label, type: "dataset", gap: null };
}

/** Adds the steps of a path that leave the graph, so that the path is never cut short. */
export function withPath(lineage: Lineage, path: ColumnPath | undefined): Lineage {
  if (!path) return lineage;
  const nodes = new Map(lineage.nodes.map((node) => [node.id, node]));
  for (const dataset of path.trace.nodes.map(standInDataset)) {
    if (!nodes.has(dataset.id)) nodes.set(dataset.id, dataset);
  }
  const edges = new Map(lineage.edges.map((edge) => [linkId(edge.source_id, edge.target_id), edge]));
  for (const edge of path.trace.edges) {
    const [source_id, target_id] = [path.datasetOf(edge.source_id), path.datasetOf(edge.target_id)];
    const id = linkId(source_id, target_id);
    if (!edges.has(id)) edges.set(id, { ...edge, source_id, target_id });
  }
  return { ...lineage, nodes: [...nodes.values()], edges: [...edges.values()] };
}

/** A dataset's own trace, keeping the marks of those that the Dag's graph also has. */
export function focused(trace: Trace, around: Lineage): Lineage {
  const marked = new Map(around.nodes.map((node) => [node.id, node]));
  return { ...trace, nodes: trace.nodes.map((node) => ({ ...marked.get(node.id), ...node })) };
}
