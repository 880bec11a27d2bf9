import { type ReactNode, useState } from "react";

type Props<T> = { items: T[]; first: number; children: (item: T) => ReactNode };

const STEP = 50;

/** The first items of a list that may be long, and a button for more. */
export function usePaged<T>(items: T[], first: number) {
  const [extra, setExtra] = useState(0);
  const hidden = items.length - first - extra;
  const more = hidden > 0 && (
    <button type="button" className="lineal-quiet" onClick={() => setExtra(extra + STEP)}>
      {hidden > STEP ? `Show ${STEP} more of ${hidden.toLocaleString("en")}` : `Show ${hidden} more`}
    </button>
  );
  return [items.slice(0, first + extra), more] as const;
}

export function Paged<T>({ items, first, children }: Props<T>) {
  const [shown, more] = usePaged(items, first);
  return (
    <>
      {shown.map((item) => children(item))}
      {more}
    </>
  );
}
