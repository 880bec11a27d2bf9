import { type SyntheticEvent, useRef } from "react";
import { useAddressPart } from "../address";
import { getRecent } from "../api/client";
import { useGraphPaths } from "../api/lineal";

const PAUSE_MILLISECONDS = 50;

/**
 * Handlers that ask for what a button will show as soon as the pointer or the keyboard rests on it, or
 * else at its click, so that the server works while the page is drawn.
 */
export function useForesight() {
  const paths = useGraphPaths();
  const indirect = Boolean(useAddressPart("indirect"));
  const timer = useRef(0);
  const ask = ({ target }: SyntheticEvent) => {
    const { dataset, column, hop } = (target as Element).closest("button")?.dataset ?? {};
    if (dataset) getRecent(paths.dataset(dataset));
    if (column) getRecent(paths.trace(column, indirect));
    if (hop) getRecent(paths.hop(hop));
  };
  const askSoon = (event: SyntheticEvent) => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(ask, PAUSE_MILLISECONDS, event);
  };
  return { onPointerOver: askSoon, onFocus: askSoon, onClickCapture: ask };
}
