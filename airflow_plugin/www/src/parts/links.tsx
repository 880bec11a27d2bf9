import type { ComponentProps, ReactNode } from "react";
import { FiExternalLink } from "react-icons/fi";
import { Link, type To } from "react-router-dom";
import { type Move, useLink } from "../address";

/** A link within Airflow. Its router adds the URL prefix. */
export function PageLink({ to, children }: { to: To; children: ReactNode }) {
  return (
    <Link className="lineal-link" to={to}>
      {children}
    </Link>
  );
}

/** A link to another view of the same place. */
export function MoveLink({ to, ...rest }: { to: Move } & ComponentProps<"a">) {
  return <a className="lineal-link" {...rest} {...useLink(to)} />;
}

export function DatasetLink({ id, panel, children }: { id: string; panel?: string; children: ReactNode }) {
  return <MoveLink to={{ dataset: id, panel }}>{children}</MoveLink>;
}

/** Users write these addresses, so anything but http(s) stays text. */
export function OutsideLink({ url }: { url: string }) {
  if (!/^https?:\/\//i.test(url)) return url;
  return (
    <a className="lineal-link" href={url} target="_blank" rel="noopener noreferrer">
      {url} <FiExternalLink style={{ display: "inline", verticalAlign: "-2px" }} />
    </a>
  );
}
