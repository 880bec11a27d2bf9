import { useMemo } from "react";

/** Keeps a JSON value's identity while its content stays the same, so that memos which use it hold. */
export function useSame<T>(value: T): T {
  const text = JSON.stringify(value);
  return useMemo(() => JSON.parse(text), [text]);
}
