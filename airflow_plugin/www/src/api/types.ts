import type { components } from "./schema";

type Schemas = components["schemas"];

export type Check = Schemas["Check"];
export type ColumnDetail = Schemas["ColumnDetail"];
export type Consumer = Schemas["Consumer"];
export type DagGraph = Schemas["DagGraph"];
export type DatasetDetail = Schemas["DatasetDetail"];
export type DriftEvent = Schemas["DriftEvent"];
export type Edge = Schemas["Edge"];
export type Graph = Schemas["Graph"];
export type GraphNode = Schemas["GraphNode"];
export type Holding = Schemas["Holding"];
export type JobDetail = Schemas["JobDetail"];
export type Node = Schemas["Node"];
export type RunSummary = Schemas["RunSummary"];
export type SchemaVersion = Schemas["SchemaVersion"];
export type Trace = Schemas["Trace"];
