import { type SyntheticEvent, useRef } from "react";
import { useAddressPart } from "../address";
import { getRecent } from "../api/client";
import { useGraphPaths } from "../api/lineal";

const PAUSE_MILLISECONDS = 50;

/** Asks for what a click would show as soon as the pointer, or the keyboard, rests on its button. */
export function useForesight() {
  const paths = useGraphPaths();
  const indirect = Boolean(useAddressPart("indirect"));
  const timer = useRef(0);
  return ({ target }: SyntheticEvent) => {
    const { dataset, column, hop } = (target as Element).closest("button")?.dataset ?? {};
    const path = dataset
      ? paths.dataset(dataset)
      : column
        ? paths.trace(column, indirect)
        : hop && paths.hop(hop);
    clearTimeout(timer.current);
    if (path) timer.current = window.setTimeout(() => getRecent(path), PAUSE_MILLISECONDS);
  };
}
