import type { IconType } from "react-icons";
import {
  FiBarChart2,
  FiBookOpen,
  FiBox,
  FiColumns,
  FiCpu,
  FiEye,
  FiFileText,
  FiLock,
  FiMonitor,
  FiTable,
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
  ["column", { icon: FiColumns, label: "Column" }],
  ["restricted", { icon: FiLock, label: "Restricted" }],
]);

export const kindOf = (type: string): Kind => KINDS.get(type) ?? { icon: FiBox, label: spoken(type) };
