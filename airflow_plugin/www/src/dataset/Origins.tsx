import { useTrace } from "../api/lineal";
import { Paged } from "../parts/Paged";
import { Section } from "../parts/Section";
import { parentName } from "../parts/words";
import { ColumnName } from "./ColumnName";

/** The far ends of a column's path, which the panel itself may hide on the graph. */
export function Origins({ columnId }: { columnId: string }) {
  const { data: trace } = useTrace(columnId);
  if (!trace || trace.truncated) return null;
  const fed = new Set(
    trace.edges.filter((edge) => edge.source_id !== edge.target_id).map((edge) => edge.target_id),
  );
  const origins = trace.nodes.filter((node) => node.side === "upstream" && !fed.has(node.id));
  if (origins.every((node) => node.hops === 1)) return null;
  return (
    <Section title="Traced back to">
      <Paged items={origins} first={10}>
        {(node) => (
          <p key={node.id}>
            {node.dataset_id ? (
              <ColumnName datasetId={node.dataset_id} dataset={parentName(node)} column={node.label} />
            ) : (
              node.name
            )}
            {node.gap && ` (and beyond: ${node.gap})`}
          </p>
        )}
      </Paged>
    </Section>
  );
}
