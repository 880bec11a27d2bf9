import type { IconType } from "react-icons";
import {
  FiBarChart2,
  FiBookOpen,
  FiBox,
  FiCheckSquare,
  FiColumns,
  FiCpu,
  FiEye,
  FiFileText,
  FiGrid,
  FiLayers,
  FiLock,
  FiMonitor,
  FiPlay,
  FiSend,
  FiSliders,
  FiTable,
  FiTrendingUp,
  FiUser,
} from "react-icons/fi";
import { spoken } from "./words";

type Kind = { icon: IconType; label: string };

export const KINDS = new Map<string, Kind>([
  ["table", { icon: FiTable, label: "Table" }],
  ["view", { icon: FiEye, label: "View" }],
  ["file", { icon: FiFileText, label: "File" }],
  ["dashboard", { icon: FiBarChart2, label: "Dashboard" }],
  ["notebook", { icon: FiBookOpen, label: "Notebook" }],
  ["ml_model", { icon: FiCpu, label: "ML model" }],
  ["application", { icon: FiMonitor, label: "Application" }],
  ["ml_feature", { icon: FiSliders, label: "ML feature" }],
  ["metric", { icon: FiTrendingUp, label: "Metric" }],
  ["semantic_model", { icon: FiLayers, label: "Semantic model" }],
  ["reverse_etl", { icon: FiSend, label: "Reverse ETL" }],
  ["spreadsheet", { icon: FiGrid, label: "Spreadsheet" }],
  ["manual", { icon: FiUser, label: "Manual step" }],
  ["column", { icon: FiColumns, label: "Column" }],
  ["restricted", { icon: FiLock, label: "Restricted" }],
]);

/** Left out of the legend: jobs, which are never drawn, and kinds that share another's icon. */
const OTHERS = new Map<string, Kind>([
  ["chart", { icon: FiBarChart2, label: "Chart" }],
  ["report", { icon: FiBarChart2, label: "Report" }],
  ["saved_query", { icon: FiTrendingUp, label: "Saved query" }],
  ["superset_dataset", { icon: FiLayers, label: "Superset dataset" }],
  ["lookml_view", { icon: FiLayers, label: "LookML view" }],
  ["lookml_explore", { icon: FiLayers, label: "LookML explore" }],
  ["derived_table", { icon: FiEye, label: "Derived table" }],
  ["api", { icon: FiMonitor, label: "API" }],
  ["service", { icon: FiMonitor, label: "Service" }],
  ["task", { icon: FiPlay, label: "Task" }],
  ["test", { icon: FiCheckSquare, label: "Test" }],
]);

export const kindOf = (type: string): Kind =>
  KINDS.get(type) ?? OTHERS.get(type) ?? { icon: FiBox, label: spoken(type) };
