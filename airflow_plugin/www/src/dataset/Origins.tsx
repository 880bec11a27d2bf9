import { Text } from "@chakra-ui/react";
import { useTrace } from "../api/lineal";
import { DatasetLink } from "../parts/links";
import { Paged } from "../parts/Paged";
import { Section } from "../parts/Section";
import { parentName } from "../parts/words";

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
          <Text key={node.id}>
            {node.dataset_id ? (
              <>
                <DatasetLink id={node.dataset_id}>{parentName(node)}</DatasetLink>.<b>{node.label}</b>
              </>
            ) : (
              node.name
            )}
            {node.gap && ` (and beyond: ${node.gap})`}
          </Text>
        )}
      </Paged>
    </Section>
  );
}
