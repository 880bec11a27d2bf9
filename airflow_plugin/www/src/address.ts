/**
 * All that decides what is on screen lives in the query string, so that a view can be shared and Back
 * works. Airflow remounts a plugin whenever the path changes, and shares the query string with it: these
 * names are ones that its pages do not use.
 */
import { type MouseEvent, useMemo, useSyncExternalStore } from "react";
import { useLocation } from "react-router-dom";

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
  "at",
  "full",
] as const;
const REPEATED = ["open", "more", "grow", "hide"] as const;

export type Address = { [key in (typeof SINGLE)[number]]?: string } & {
  [key in (typeof REPEATED)[number]]: string[];
};
/** A key that is present and undefined is cleared. */
export type Move = Partial<Address>;

function read(search: string): Address {
  const params = new URLSearchParams(search);
  return Object.fromEntries([
    ...SINGLE.map((key) => [key, params.get(key) || undefined]),
    ...REPEATED.map((key) => [key, params.getAll(key)]),
  ]);
}

function moved(search: string, move: Move) {
  const next = new URLSearchParams(search);
  for (const [key, value] of Object.entries(move)) {
    next.delete(key);
    for (const item of [value ?? []].flat()) next.append(key, item);
  }
  return next.size ? `?${next}` : "";
}

const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Goes past Airflow's router, which would draw its whole page again. That still hears Back and Forward. */
export function go(move: Move | ((from: Address) => Move)) {
  const from = read(location.search);
  const search = moved(location.search, typeof move === "function" ? move(from) : move);
  if (JSON.stringify(read(search)) === JSON.stringify(from)) return;
  // The router numbers the entries of the history.
  history.pushState({ ...history.state, idx: history.state?.idx + 1 }, "", location.pathname + search);
  for (const listener of listeners) listener();
}

/** One part of the address, for components that need not be drawn again when another changes. */
export function useAddressPart(key: (typeof SINGLE)[number]) {
  useLocation();
  return useSyncExternalStore(subscribe, () => new URLSearchParams(location.search).get(key) || undefined);
}

function useSearch() {
  useLocation();
  return useSyncExternalStore(subscribe, () => location.search);
}

export function useAddress() {
  const search = useSearch();
  return useMemo(() => read(search), [search]);
}

/** The props of a link that makes a move. A click with a key held is the browser's, as on every link. */
export function useLink(move: Move) {
  const href = location.pathname + moved(useSearch(), move);
  const onClick = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(move);
  };
  return { href, onClick };
}

export const flag = (on: boolean) => (on ? "1" : undefined);

export const toggled = (list: string[], item: string) =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
