import { useRef } from "react";
import useSWR, { type SWRConfiguration } from "swr";
import { type ApiError, getJson, pathOf } from "./client";
import type { DagGraph, DatasetDetail, DriftEvent, Node, Trace } from "./types";

const live = { refreshInterval: 15_000 };

const route: typeof pathOf = (segments, query) => pathOf(["lineal", "api", "v1", ...segments], query);

/** Keeps the last answer while the next one loads, so that the graph does not blink. */
function useSteady<T>(path: string | undefined, options: SWRConfiguration = {}) {
  const { data, error, mutate } = useSWR<T, ApiError>(path, options);
  const last = useRef(data);
  last.current = data ?? (path && !error ? last.current : undefined);
  return { data: last.current, error, mutate };
}

export function useDagGraph(dagId: string, reach: { up?: string; down?: string }) {
  return useSteady<DagGraph>(route(["dags", dagId, "graph"], reach), live);
}

export function useDagDrift(dagId: string) {
  return useSWR<DriftEvent[], ApiError>(route(["dags", dagId, "drift"]), live);
}

export function useDataset(id: string | undefined) {
  return useSWR<DatasetDetail, ApiError>(id && route(["datasets", id]), live);
}

export function useDatasets(ids: string[]) {
  const paths = ids.map((id) => route(["datasets", id]));
  const getAll = () => Promise.all(paths.map((path) => getJson<DatasetDetail>(path)));
  return useSWR<DatasetDetail[], ApiError>(paths.length ? paths : null, getAll, { keepPreviousData: true });
}

export function useTrace(id: string | undefined, indirect = false) {
  return useSteady<Trace>(id && route(["trace"], { id, direction: "both", indirect }));
}

export function useSearch(text: string) {
  return useSWR<Node[], ApiError>(text && route(["search"], { q: text }), { keepPreviousData: true });
}
