/**
 * All that decides what is on screen lives in the query string, so that a view can be shared and Back
 * works. Airflow remounts a plugin whenever the path changes, and shares the query string with it: these
 * names are ones that its Dag page does not use.
 */
import { useMemo } from "react";
import { useSearchParams } from "react-router-dom";

const SINGLE = [
  "view",
  "dataset",
  "panel",
  "column",
  "indirect",
  "focus",
  "edge",
  "up",
  "down",
  "full",
] as const;
const REPEATED = ["open", "more"] as const;

export type Address = { [key in (typeof SINGLE)[number]]?: string } & {
  [key in (typeof REPEATED)[number]]: string[];
};
/** A key that is present and undefined is cleared. */
export type Move = Partial<Address>;

function read(params: URLSearchParams): Address {
  return Object.fromEntries([
    ...SINGLE.map((key) => [key, params.get(key) || undefined]),
    ...REPEATED.map((key) => [key, params.getAll(key)]),
  ]);
}

function moved(params: URLSearchParams, move: Move) {
  const next = new URLSearchParams(params);
  for (const [key, value] of Object.entries(move)) {
    next.delete(key);
    for (const item of [value ?? []].flat()) next.append(key, item);
  }
  return next;
}

export function useAddress() {
  const [params, setParams] = useSearchParams();
  return useMemo(
    () => ({
      address: read(params),
      linkTo: (move: Move) => ({ search: `?${moved(params, move)}` }),
      go: (move: Move) => {
        // Rendering lags behind the address bar, and a quick second move must build on the first.
        const now = new URLSearchParams(location.search);
        const next = moved(now, move);
        if (JSON.stringify(read(next)) !== JSON.stringify(read(now))) setParams(next);
      },
    }),
    [params, setParams],
  );
}

export const flag = (on: boolean) => (on ? "1" : undefined);
