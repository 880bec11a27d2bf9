import { Link } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { FiExternalLink } from "react-icons/fi";
import { Link as RouterLink, type To } from "react-router-dom";
import { useAddress } from "../address";

const inText = { color: "fg.info", display: "inline", overflowWrap: "anywhere" } as const;

/** A link within Airflow. Its router adds the URL prefix. */
export function PageLink({ to, children }: { to: To; children: ReactNode }) {
  return (
    <Link asChild {...inText}>
      <RouterLink to={to}>{children}</RouterLink>
    </Link>
  );
}

export function DatasetLink({ id, panel, children }: { id: string; panel?: string; children: ReactNode }) {
  return <PageLink to={useAddress().linkTo({ dataset: id, panel })}>{children}</PageLink>;
}

/** Users write these addresses, so anything but http(s) stays text. */
export function OutsideLink({ url }: { url: string }) {
  if (!/^https?:\/\//i.test(url)) return url;
  return (
    <Link href={url} target="_blank" rel="noopener noreferrer" {...inText}>
      {url} <FiExternalLink style={{ display: "inline", verticalAlign: "-2px" }} />
    </Link>
  );
}
