import useSWR from "swr";
import { type ApiError, getJson, pathOf } from "./client";
import type { DagGraph, DatasetDetail, DriftEvent, Node, Trace } from "./types";

const live = { refreshInterval: 15_000 };

const route: typeof pathOf = (segments, query) => pathOf(["lineal", "api", "v1", ...segments], query);

export function useDagGraph(dagId: string, reach: { up?: string; down?: string }) {
  return useSWR<DagGraph, ApiError>(route(["dags", dagId, "graph"], reach), live);
}

export function useDagDrift(dagId: string) {
  return useSWR<DriftEvent[], ApiError>(route(["dags", dagId, "drift"]), live);
}

export function useDataset(id: string | undefined) {
  return useSWR<DatasetDetail, ApiError>(id && route(["datasets", id]));
}

export function useDatasets(ids: string[]) {
  const paths = ids.map((id) => route(["datasets", id]));
  const getAll = () => Promise.all(paths.map((path) => getJson<DatasetDetail>(path)));
  return useSWR<DatasetDetail[], ApiError>(paths.length ? paths : null, getAll, { keepPreviousData: true });
}

export function useTrace(id: string | undefined, indirect = false) {
  return useSWR<Trace, ApiError>(id && route(["trace"], { id, direction: "both", indirect }));
}

export function useSearch(text: string) {
  return useSWR<Node[], ApiError>(text && route(["search"], { q: text }), { keepPreviousData: true });
}
