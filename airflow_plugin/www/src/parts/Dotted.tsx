// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of a name have only their position
import { Fragment } from "react";

/** A qualified name that wraps between its parts. */
export function Dotted({ name }: { name: string }) {
  return name.split(/(?<=[./])/).map((part, at) => (
    <Fragment key={at}>
      {at > 0 && <wbr />}
      {part}
    </Fragment>
  ));
}
