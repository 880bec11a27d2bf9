import { createContext, useCallback, useContext, useMemo, useRef } from "react";
import useSWR, { type SWRConfiguration } from "swr";
import { useAddressPart } from "../address";
import { useSame } from "../parts/useSame";
import { type ApiError, getRecent, pathOf, postJson } from "./client";
import type { DagGraph, DatasetDetail, DriftEvent, Graph, Holding, Node, Trace } from "./types";

const live = { refreshInterval: 15_000 };
/** A graph opens with as many whole hops as add this many datasets on a side. */
const NEAREST = 40;

/** On a Dag run's page, when that run ended. */
export const RunEnd = createContext<string | undefined>(undefined);

/** The past moment that is shown, if any. */
export function useMoment() {
  const runEnd = useContext(RunEnd);
  return useAddressPart("at") ?? runEnd;
}

/** Makes the paths of Lineal's API, for the moment that is shown. */
export function useRoute(): typeof pathOf {
  const as_of = useMoment();
  return useCallback(
    (segments, query) => pathOf(["lineal", "api", "v1", ...segments], { ...query, as_of }),
    [as_of],
  );
}

/** Keeps the last answer while the next one loads, so that the graph does not blink. */
function useSteady<T>(path: string | undefined, options: SWRConfiguration = {}) {
  const { data, error, mutate } = useSWR<T, ApiError>(path, options);
  const last = useRef(data);
  last.current = data ?? (path && !error ? last.current : undefined);
  return { data: last.current, error, mutate };
}

/** Keeps its identity until an answer comes or goes, since the graph is laid out anew when it changes. */
function useEach<T>(paths: string[]) {
  const getAll = async () =>
    new Map(await Promise.all(paths.map(async (path) => [path, await getRecent<T>(path)] as const)));
  const { data, error } = useSWR<Map<string, T>, ApiError>(paths.length ? paths : null, getAll, {
    keepPreviousData: true,
  });
  const answered = useSame(paths.filter((path) => data?.has(path)));
  return { data: useMemo(() => answered.map((path) => data?.get(path) as T), [answered, data]), error };
}

function useReach() {
  const hops = (chosen?: string) => (chosen === "all" ? 1000 : chosen);
  return { up: hops(useAddressPart("up")), down: hops(useAddressPart("down")), nearest: NEAREST };
}

export function useDagGraph(dagId: string, task?: string) {
  return useSteady<DagGraph>(useRoute()(["dags", dagId, "graph"], { task, ...useReach() }), live);
}

export function useDatasetGraph(id: string | undefined) {
  const [route, reach] = [useRoute(), useReach()];
  return useSteady<Graph>(id && route(["datasets", id, "graph"], reach), live);
}

export function useAsset(uri: string | undefined) {
  const route = useRoute();
  return useSteady<Node[]>(uri && route(["asset"], { uri }));
}

export function useDagDrift(dagId: string | undefined) {
  const route = useRoute();
  return useSWR<DriftEvent[], ApiError>(dagId && route(["dags", dagId, "drift"]), live);
}

/** The paths that a click in the graph asks for. A hop is `up.ID` or `down.ID`. */
export function useGraphPaths() {
  const route = useRoute();
  return useMemo(
    () => ({
      dataset: (id: string) => route(["datasets", id]),
      trace: (id: string, indirect: boolean) => route(["trace"], { id, direction: "both", indirect }),
      hop: (hop: string) => {
        const [side = "", id = ""] = hop.split(".");
        return route(["datasets", id, "graph"], { up: 0, down: 0, [side]: 1 });
      },
    }),
    [route],
  );
}

export function useDataset(id: string | undefined) {
  const paths = useGraphPaths();
  return useSWR<DatasetDetail, ApiError>(id && paths.dataset(id), getRecent, live);
}

export const useDatasets = (ids: string[]) => useEach<DatasetDetail>(ids.map(useGraphPaths().dataset));

export const useHops = (hops: string[]) => useEach<Graph>(hops.map(useGraphPaths().hop));

export function useTrace(id: string | undefined, indirect = false) {
  const paths = useGraphPaths();
  return useSteady<Trace>(id && paths.trace(id, indirect), { fetcher: getRecent });
}

/** `ids` are joined by commas. */
export function useHoldings(ids: string) {
  const path = useRoute()(["privacy", "holdings"]);
  const ask = () => postJson<Holding[]>(path, { dataset_ids: ids.split(",") });
  return useSWR(ids && [path, ids], ask, { keepPreviousData: true });
}

export function useSearch(text: string) {
  const route = useRoute();
  return useSWR<Node[], ApiError>(text && route(["search"], { q: text }), { keepPreviousData: true });
}
