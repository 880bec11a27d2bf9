import useSWR, { type SWRConfiguration } from "swr";
import type { ApiError } from "../api/client";
import { useRoute } from "../api/lineal";
import type { components, paths } from "../api/schema";

export type Result<Name extends keyof components["schemas"]> = components["schemas"][Name];

type Question = { [Path in keyof paths]: Path extends `/api/v1/${infer Rest}` ? Rest : never }[keyof paths];
type Get<Path extends Question> = NonNullable<paths[`/api/v1/${Path}`]["get"]>;
type Query<Path extends Question> = Get<Path>["parameters"]["query"];
type Answer<Operation> = Operation extends {
  responses: { 200: { content: { "application/json": infer Body } } };
}
  ? Body
  : never;

/** Asks one of the API's questions. Its path decides the types of the query and the answer. */
export function useQuestion<Path extends Question>(
  path: Path,
  query: Query<Path>,
  options?: SWRConfiguration,
) {
  return useSWR<Answer<Get<Path>>, ApiError>(useRoute()([path], query), options);
}
