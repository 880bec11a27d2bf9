import { pathOf } from "../api/client";

/** An address on the Lineage page. It keeps nothing of the present one. */
export const place = (query: Record<string, string | undefined>) => ({ search: pathOf([], query) });

/** The graph around a dataset, with its panel open and a column's path lit. */
export const graphOf = (dataset: string, column?: string) => place({ around: dataset, dataset, column });
