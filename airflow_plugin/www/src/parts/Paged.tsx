import { Button } from "@chakra-ui/react";
import { type ReactNode, useState } from "react";

type Props<T> = { items: T[]; first: number; children: (item: T) => ReactNode };

const STEP = 50;

/** The first items of a list that may be long, and a button for more. */
export function Paged<T>({ items, first, children }: Props<T>) {
  const [extra, setExtra] = useState(0);
  const hidden = items.length - first - extra;
  return (
    <>
      {items.slice(0, first + extra).map((item) => children(item))}
      {hidden > 0 && (
        <Button size="2xs" variant="ghost" alignSelf="start" onClick={() => setExtra(extra + STEP)}>
          {hidden > STEP ? `Show ${STEP} more of ${hidden.toLocaleString("en")}` : `Show ${hidden} more`}
        </Button>
      )}
    </>
  );
}
