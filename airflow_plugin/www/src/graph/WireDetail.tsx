import { go } from "../address";
import { useDataset } from "../api/lineal";
import type { Edge } from "../api/types";
import { Close } from "../parts/Close";
import { Code } from "../parts/Code";
import { Facts } from "../parts/Facts";
import { Remark } from "../parts/Remark";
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
    <section aria-label="Edge" className="lineal-float lineal-edge">
      <Facts
        facts={[
          ["From", edge.from],
          ["To", edge.to],
          ["Relation", target && MEANINGS[edge.kind]],
          ["Job", edge.jobs.join(", ")],
        ]}
      />
      {expression && <Code text={expression} language="sql" />}
      {edges.length > 1 && <Remark>This line stands for {counted(edges.length, "edge")}.</Remark>}
      <Close label="Close the edge" onClick={() => go({ edge: undefined })} />
    </section>
  );
}
