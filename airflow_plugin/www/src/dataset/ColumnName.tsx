import { DatasetLink } from "../parts/links";
import { lastPart } from "../parts/words";

type Props = { datasetId: string | null; dataset: string; column: string };

/** The panel is narrow, so the dataset's full name is left to the tooltip. */
export function ColumnName({ datasetId, dataset, column }: Props) {
  return (
    <span title={`${dataset}.${column}`}>
      {datasetId ? <DatasetLink id={datasetId}>{lastPart(dataset)}</DatasetLink> : dataset}.<wbr />
      <b>{column}</b>
    </span>
  );
}
