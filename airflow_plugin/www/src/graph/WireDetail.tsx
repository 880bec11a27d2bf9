import { CloseButton, Stack, Text } from "@chakra-ui/react";
import { go } from "../address";
import { useDataset } from "../api/lineal";
import type { Edge } from "../api/types";
import { Code } from "../parts/Code";
import { Facts } from "../parts/Facts";
import { counted } from "../parts/words";
import type { ColumnPath } from "./model";

export const MEANINGS: Record<Edge["kind"], string> = {
  direct: "Values flow",
  indirect: "Picks or orders rows",
  reference: "Named in the SQL, but unused",
  table: "Data moves; columns unknown",
};

export function WireDetail({ edges, path }: { edges: Edge[]; path?: ColumnPath }) {
  const [edge] = edges as [Edge];
  const target = path?.trace.nodes.find((node) => node.id === edge.target_id);
  // A column that picks rows is no part of its target's expression.
  const { data: dataset } = useDataset((edge.kind === "direct" && target?.dataset_id) || undefined);
  const expression = dataset?.columns.find((column) => column.id === edge.target_id)?.expression;
  return (
    <Stack
      as="section"
      aria-label="Edge"
      position="absolute"
      right={2}
      bottom={2}
      zIndex={6}
      width="min(380px, 100% - 16px)"
      maxHeight="70%"
      overflowY="auto"
      padding={3}
      paddingRight={9}
      bg="bg"
      borderWidth={1}
      borderRadius="md"
      boxShadow="md"
      fontSize="xs"
    >
      <Facts
        facts={[
          ["From", edge.from],
          ["To", edge.to],
          ["Relation", target && MEANINGS[edge.kind]],
          ["Job", edge.jobs.join(", ")],
        ]}
      />
      {expression && <Code text={expression} language="sql" />}
      {edges.length > 1 && (
        <Text color="fg.muted">This line stands for {counted(edges.length, "edge")}.</Text>
      )}
      <CloseButton size="2xs" position="absolute" top={2} right={2} onClick={() => go({ edge: undefined })} />
    </Stack>
  );
}
