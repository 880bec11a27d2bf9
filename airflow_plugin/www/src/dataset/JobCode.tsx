import { dagPage, useDagFile } from "../api/airflow";
import type { JobDetail } from "../api/types";
import { Code } from "../parts/Code";
import { PageLink } from "../parts/links";
import { Remark } from "../parts/Remark";
import { Section } from "../parts/Section";

/** Lineal keeps no Python source: it comes from Airflow, under Airflow's own permission. */
function TaskSource({ job, first, last }: { job: JobDetail; first: number; last: number }) {
  const { data: file, error } = useDagFile(job);
  if (error?.status === 403)
    return <Remark>Ask for permission to read this Dag's code to see it here.</Remark>;
  if (error) return <Remark>Airflow did not give the code: {error.message}</Remark>;
  if (file === undefined) return <Remark>Loading the code…</Remark>;
  if (file === null)
    return <Remark>Airflow keeps only the Dag's own file. Open this one in your repository.</Remark>;
  const lines = file.split(/\r?\n/).slice(first - 1, last);
  const indent = lines[0]?.match(/^\s*/)?.[0] ?? "";
  const flush = lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
  return <Code text={flush.join("\n")} language="python" />;
}

export function JobCode({ job }: { job: JobDetail }) {
  if (!job.code) return null;
  const { text, language, path, first_line: first, last_line: last } = job.code;
  if (!text && !path) return null;
  return (
    <Section title="Code">
      {path && <Remark>{first && last ? `${path}, lines ${first}–${last}` : path}</Remark>}
      {text && <Code text={text} language={language} />}
      {!text && job.kind === "task" && first && last ? (
        <TaskSource job={job} first={first} last={last} />
      ) : null}
      {job.kind === "task" && job.dag_id && (
        <Remark>
          <PageLink to={dagPage(job.dag_id, "code")}>Open the Dag's file</PageLink>
        </Remark>
      )}
    </Section>
  );
}
