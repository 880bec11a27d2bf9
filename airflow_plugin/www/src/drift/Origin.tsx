import { HStack } from "@chakra-ui/react";
import { runPage, taskPage } from "../api/airflow";
import type { DriftEvent } from "../api/types";
import { PageLink } from "../parts/links";

type Props = Pick<DriftEvent, "job" | "run" | "commit"> &
  Partial<Pick<DriftEvent, "dag_id" | "task_id" | "dag_run_id">>;

export const Commit = ({ id }: { id: string }) => <code title={id}>{id.slice(0, 8)}</code>;

/** The job, run and commit on which a schema first showed. */
export function Origin({ job, run, commit, dag_id, task_id, dag_run_id }: Props) {
  const runLink = dag_id && dag_run_id && <PageLink to={runPage(dag_id, dag_run_id)}>{dag_run_id}</PageLink>;
  return (
    <HStack wrap="wrap" columnGap={3} rowGap={0} color="fg.muted" fontSize="xs" overflowWrap="anywhere">
      {job && (
        <span>Job {dag_id && task_id ? <PageLink to={taskPage(dag_id, task_id)}>{job}</PageLink> : job}</span>
      )}
      {(runLink || run) && <span>Run {runLink || run}</span>}
      {commit && (
        <span>
          Commit <Commit id={commit} />
        </span>
      )}
    </HStack>
  );
}
