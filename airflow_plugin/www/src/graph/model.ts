import type { Edge, Graph, GraphNode, Node, Trace } from "../api/types";
import { groupBy } from "../parts/groupBy";
import { lastPart, parentName } from "../parts/words";

/** Datasets that come from a column's path lack the marks that a graph has. */
export type Dataset = Node & Partial<GraphNode> & { unseenUp?: number; unseenDown?: number };
export type Lineage = { nodes: Dataset[]; edges: Edge[]; truncated: boolean };

/** One box on the canvas: a dataset, or a fold of several, whose `role` says what they share. */
export type Card = { id: string; dataset: Dataset } | { id: string; members: Dataset[]; role: string };
/** All the edges from one card to another. */
export type Link = { id: string; source: string; target: string; edges: Edge[] };

export const linkId = (source: string, target: string) => `${source}~${target}`;

export const typesOf = (nodes: Node[]) => [...new Set(nodes.map(({ type }) => type))].sort();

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

function lacking<T>(known: T[], offered: T[], keyOf: (item: T) => string) {
  const keys = new Set(known.map(keyOf));
  return offered.filter((item) => !keys.has(keyOf(item)) && keys.add(keyOf(item)));
}

/** Adds what the lineage lacks. It is the same object if that is nothing, so that nothing is laid out anew. */
export function joined(lineage: Lineage, offeredNodes: Dataset[], offeredEdges: Edge[]): Lineage {
  const nodes = lacking(lineage.nodes, offeredNodes, ({ id }) => id);
  const edges = lacking(lineage.edges, offeredEdges, (edge) => linkId(edge.source_id, edge.target_id));
  if (!nodes.length && !edges.length) return lineage;
  return { ...lineage, nodes: [...lineage.nodes, ...nodes], edges: [...lineage.edges, ...edges] };
}

/** Adds the steps of a path that leave the graph, so that the path is never cut short. */
export function withPath(lineage: Lineage, path: ColumnPath | undefined): Lineage {
  if (!path) return lineage;
  const edges = path.trace.edges.map((edge) => ({
    ...edge,
    source_id: path.datasetOf(edge.source_id),
    target_id: path.datasetOf(edge.target_id),
  }));
  const known = new Set(lineage.nodes.map(({ id }) => id));
  const beyond = path.trace.nodes.filter((node) => !known.has(ownerOf(node)));
  return joined(lineage, beyond.map(standInDataset), edges);
}

/** A dataset's own graph, which still shows what the Dag writes. */
export function focused(graph: Graph, around: Graph): Graph {
  const written = new Set(around.nodes.filter((node) => node.written_by_dag).map(({ id }) => id));
  return { ...graph, nodes: graph.nodes.map((node) => ({ ...node, written_by_dag: written.has(node.id) })) };
}
