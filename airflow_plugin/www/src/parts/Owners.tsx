import { chakra } from "@chakra-ui/react";
import { Fragment } from "react";

const ADDRESS = /^[\w.+-]+@[\w-]+(\.[\w-]+)+$/;

/** Those that are mail addresses are links. */
export function Owners({ owners }: { owners: string[] }) {
  if (!owners.length) return <chakra.span color="fg.muted">No owner</chakra.span>;
  return owners.map((owner, at) => (
    <Fragment key={owner}>
      {at > 0 && ", "}
      {ADDRESS.test(owner) ? (
        <a className="lineal-link" href={`mailto:${owner}`} style={{ textDecoration: "underline" }}>
          {owner}
        </a>
      ) : (
        owner
      )}
    </Fragment>
  ));
}
