/** Airflow's own pages and REST API. */
import useSWR from "swr";
import { type ApiError, getJson, pathOf } from "./client";
import type { JobDetail, RunSummary } from "./types";

export const dagPage = (dagId: string, ...rest: string[]) => `/${pathOf(["dags", dagId, ...rest])}`;

export const taskPage = (dagId: string, taskId: string) => dagPage(dagId, "tasks", taskId);

export const runPage = (dagId: string, runId: string) => dagPage(dagId, "runs", runId);

export function logPage({ dag_id, dag_run_id, task_id, map_index, try_number }: RunSummary) {
  if (!dag_id || !dag_run_id || !task_id) return undefined;
  const mapped = map_index !== null && map_index >= 0 ? ["mapped", map_index] : [];
  return `/${pathOf(["dags", dag_id, "runs", dag_run_id, "tasks", task_id, ...mapped], { try_number })}`;
}

const getAirflow = <T>(...[segments, query]: Parameters<typeof pathOf>) =>
  getJson<T>(pathOf(["api", "v2", ...segments], query));

type DagVersions = { dag_versions: { id: string; version_number: number }[] };

/** Null when the code is in another file than the Dag's, which is the only one that Airflow keeps. */
async function getDagFile(dagId: string, path: string | undefined, version: string | undefined) {
  const [dag, { dag_versions }] = await Promise.all([
    getAirflow<{ relative_fileloc: string | null }>(["dags", dagId]),
    getAirflow<DagVersions>(["dags", dagId, "dagVersions"], { order_by: "-version_number" }),
  ]);
  if (dag.relative_fileloc !== path) return null;
  // Line numbers hold only for the version that ran.
  const ran = dag_versions.find(({ id, version_number }) =>
    [id, String(version_number)].includes(version ?? ""),
  );
  const query = { version_number: ran?.version_number };
  return (await getAirflow<{ content: string }>(["dagSources", dagId], query)).content;
}

export function useDagFile({ dag_id, code, runs }: JobDetail) {
  const version = runs.find((run) => run.dag_version)?.dag_version ?? undefined;
  const key = dag_id ? ([dag_id, code?.path ?? undefined, version] as const) : null;
  return useSWR<string | null, ApiError, typeof key>(key, (given) => getDagFile(...given));
}
