import { Stack, Table, Text } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { FiCheckCircle } from "react-icons/fi";
import { taskPage } from "./api/airflow";
import type { DagGraph } from "./api/types";
import { DatasetLink, PageLink } from "./parts/links";
import { Notice } from "./parts/Notice";
import { Prose } from "./parts/Prose";
import { Section } from "./parts/Section";

const incomplete = (graph: DagGraph) => graph.nodes.filter((node) => node.gap);

export const gapCount = (graph: DagGraph) => graph.gaps.length + incomplete(graph).length;

type Row = { key: string; subject: ReactNode; reason: string | null };

function GapTable({ title, advice, rows }: { title: string; advice: ReactNode; rows: Row[] }) {
  if (!rows.length) return null;
  return (
    <Section title={title}>
      <Text color="fg.muted">{advice}</Text>
      <Table.Root size="sm">
        <Table.Body>
          {rows.map(({ key, subject, reason }) => (
            <Table.Row key={key} bg="transparent" verticalAlign="top">
              <Table.Cell width="30%" paddingLeft={0}>
                {subject}
              </Table.Cell>
              <Table.Cell overflowWrap="anywhere">
                <Prose text={reason ?? ""} />
              </Table.Cell>
            </Table.Row>
          ))}
        </Table.Body>
      </Table.Root>
    </Section>
  );
}

/** What Lineal knows that it does not know. */
export function Gaps({ graph }: { graph: DagGraph }) {
  if (!gapCount(graph) && !graph.has_runs && !graph.basis)
    return <Notice title="No runs recorded yet">Trigger this Dag to find its gaps.</Notice>;
  if (!gapCount(graph) && !graph.tasks_from_code.length) {
    return (
      <Notice icon={FiCheckCircle} title="No known gaps">
        A task that reports no lineage, or a dataset whose columns cannot be traced, would be listed here.
      </Notice>
    );
  }
  return (
    <Stack padding={4} gap={6}>
      <GapTable
        title="Tasks with incomplete lineage"
        advice={
          <>
            These may read or write more than the graph shows. Lineal sees SQL that runs through a hook, and a
            task's <code>inlets</code> and <code>outlets</code>.
          </>
        }
        rows={graph.gaps.map(({ task_id, reason }) => ({
          key: task_id + reason,
          subject: <PageLink to={taskPage(graph.dag_id, task_id)}>{task_id}</PageLink>,
          reason,
        }))}
      />
      <GapTable
        title="Tasks read from code"
        advice="A run may read or write more than the code shows. The next run of each settles it."
        rows={graph.tasks_from_code.map((task_id) => ({
          key: task_id,
          subject: <PageLink to={taskPage(graph.dag_id, task_id)}>{task_id}</PageLink>,
          reason: "Lineal has not seen this code run.",
        }))}
      />
      <GapTable
        title="Datasets with incomplete lineage"
        advice="A column's path may be followed only from table to table here."
        rows={incomplete(graph).map(({ id, name, gap }) => ({
          key: id,
          subject: <DatasetLink id={id}>{name}</DatasetLink>,
          reason: gap,
        }))}
      />
    </Stack>
  );
}
