import { Button, Center, EmptyState, Spinner } from "@chakra-ui/react";
import type { ReactNode } from "react";
import type { IconType } from "react-icons";
import { FiAlertCircle, FiLock, FiSearch, FiShare2 } from "react-icons/fi";
import type { ApiError } from "../api/client";
import { Prose } from "./Prose";

type Props = { title: string; icon?: IconType; action?: ReactNode; children: ReactNode };

export function Notice({ title, icon: Picture = FiShare2, action, children }: Props) {
  return (
    <EmptyState.Root size="sm" minHeight="100%" display="grid" placeContent="center">
      <EmptyState.Content maxWidth="md" textAlign="center" gap={2}>
        <EmptyState.Indicator>
          <Picture />
        </EmptyState.Indicator>
        <EmptyState.Title>{title}</EmptyState.Title>
        <EmptyState.Description fontSize="sm" overflowWrap="anywhere">
          {children}
        </EmptyState.Description>
        {action}
      </EmptyState.Content>
    </EmptyState.Root>
  );
}

function Failure({ error, retry }: { error: ApiError; retry: () => void }) {
  const button = (label: string, onClick: () => void) => (
    <Button size="xs" variant="outline" onClick={onClick}>
      {label}
    </Button>
  );
  switch (error.status) {
    case 401:
      return (
        <Notice
          icon={FiLock}
          title="Your session has ended"
          action={button("Log in", () => location.reload())}
        >
          Log in again to come back to this view.
        </Notice>
      );
    case 403:
      return (
        <Notice icon={FiLock} title="You may not see this lineage">
          Ask an Airflow administrator for read access to the Dag that it belongs to.
        </Notice>
      );
    case 404:
      return (
        <Notice icon={FiSearch} title="Not found">
          <Prose text={error.message} /> Search for it, or go Back.
        </Notice>
      );
    default:
      return (
        <Notice icon={FiAlertCircle} title="Lineage could not be loaded" action={button("Try again", retry)}>
          <Prose text={error.message} /> If this goes on, run <code>lineal doctor</code> where the API server
          runs.
        </Notice>
      );
  }
}

type Query<T> = { data?: T; error?: ApiError; mutate: () => unknown };

/** Shows a query's data, its failure or a spinner. A failed refresh does not take away what is on screen. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  if (query.error) return <Failure error={query.error} retry={() => query.mutate()} />;
  return (
    <Center role="status" height="100%" padding={4} gap={2} color="fg.muted">
      <Spinner size="sm" /> Loading lineage…
    </Center>
  );
}
