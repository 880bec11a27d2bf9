import type { DatasetDetail } from "../api/types";

export type Subject = { id: string; name: string; isColumn: boolean };

/** A question is about the chosen column if the dataset has it, and else about the dataset. */
export function subjectOf(dataset: DatasetDetail, columnId: string | undefined): Subject {
  const column = dataset.columns.find(({ id }) => id === columnId);
  return { id: (column ?? dataset).id, name: column?.name ?? dataset.label, isColumn: Boolean(column) };
}
