import { Heading, HStack, Spacer, Stack, Text } from "@chakra-ui/react";
import { dagPage, logPage, runPage, taskPage } from "../api/airflow";
import type { DatasetDetail, JobDetail, RunSummary } from "../api/types";
import { Commit } from "../drift/Origin";
import { Code } from "../parts/Code";
import { Facts } from "../parts/Facts";
import { PageLink } from "../parts/links";
import { Owners } from "../parts/Owners";
import { Paged } from "../parts/Paged";
import { Section } from "../parts/Section";
import { StateBadge } from "../parts/State";
import { Time } from "../parts/Time";
import { counted, spoken } from "../parts/words";
import { JobCode } from "./JobCode";

function Run({ run }: { run: RunSummary }) {
  const at = run.ended_at ?? run.started_at;
  const when = at ? <Time at={at} /> : run.name;
  const log = logPage(run);
  const remarks = [
    run.rows_written !== null && counted(run.rows_written, "row"),
    (run.try_number ?? 1) > 1 && `try ${run.try_number}`,
    run.manual && "marked by hand",
    run.error,
  ];
  return (
    <HStack fontSize="xs" wrap="wrap" rowGap={0} title={run.name}>
      <StateBadge state={run.state} />
      {run.dag_id && run.dag_run_id ? (
        <PageLink to={runPage(run.dag_id, run.dag_run_id)}>{when}</PageLink>
      ) : (
        when
      )}
      <Text color="fg.muted">{remarks.filter(Boolean).join(" · ")}</Text>
      <Spacer />
      {log && <PageLink to={log}>Log</PageLink>}
    </HStack>
  );
}

function Job({ job }: { job: JobDetail }) {
  const { dag_id: dag, task_id: task } = job;
  const commit = job.runs[0]?.commit;
  return (
    <Stack gap={3}>
      <Heading as="h3" size="sm" overflowWrap="anywhere">
        {job.name}
      </Heading>
      <Facts
        facts={[
          ["Kind", job.operator ? `${spoken(job.kind)} (${job.operator})` : spoken(job.kind)],
          ["Project", job.scope !== dag && job.scope],
          [
            "Dag",
            dag && (
              <PageLink key="dag" to={dagPage(dag, "plugin", "lineage")}>
                {dag}
              </PageLink>
            ),
          ],
          [
            "Task",
            dag && task && (
              <PageLink key="task" to={taskPage(dag, task)}>
                {task}
              </PageLink>
            ),
          ],
          ["Schedule", job.schedule],
          ["Owner", job.owners.length > 0 && <Owners key="owners" owners={job.owners} />],
          ["Commit", commit && <Commit key="commit" id={commit} />],
        ]}
      />
      {!job.from_run && (
        <Text color="fg.muted">This lineage was read from code that has not been seen to run.</Text>
      )}
      {job.runs.length > 0 && (
        <Section title="Latest runs">
          <Paged items={job.runs} first={3}>
            {(run) => (
              <Run key={`${run.name} ${run.map_index} ${run.try_number} ${run.started_at}`} run={run} />
            )}
          </Paged>
        </Section>
      )}
      <JobCode job={job} />
      {job.statements.length > 0 && (
        <Section title="SQL that ran, strings masked">
          <Paged items={job.statements} first={3}>
            {(sql) => <Code key={sql} text={sql} language="sql" />}
          </Paged>
        </Section>
      )}
    </Stack>
  );
}

export function Writers({ dataset: { writers, restricted_writers } }: { dataset: DatasetDetail }) {
  return (
    <Stack gap={6}>
      <Paged items={writers} first={3}>
        {(job) => <Job key={`${job.scope} ${job.name}`} job={job} />}
      </Paged>
      {restricted_writers && (
        <Text color="fg.muted">
          A Dag that you may not read writes this. Ask an Airflow administrator for access.
        </Text>
      )}
      {!writers.length && !restricted_writers && (
        <Text color="fg.muted">No job that Lineal has seen writes this. Its data comes from outside.</Text>
      )}
    </Stack>
  );
}
