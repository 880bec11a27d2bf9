import { CloseButton, HStack, Spinner, Switch, Text } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { flag, go, useAddress } from "../address";
import type { ApiError } from "../api/client";
import { useMoment } from "../api/lineal";
import type { Trace } from "../api/types";
import { kindOf } from "../parts/kinds";
import { Time } from "../parts/Time";
import { type Lineage, startOf } from "./model";

type TraceQuery = { data?: Trace; error?: ApiError };

type ChoiceProps = { label: string; clear?: () => void; children: ReactNode };

function Choice({ label, clear, children }: ChoiceProps) {
  return (
    <HStack gap={1.5} minWidth={0}>
      <Text color="fg.muted" flexShrink={0}>
        {label}
      </Text>
      <Text truncate fontWeight="semibold">
        {children}
      </Text>
      {clear && <CloseButton size="2xs" aria-label={`Clear: ${label}`} onClick={clear} />}
    </HStack>
  );
}

const startName = ({ data, error }: TraceQuery) =>
  startOf(data)?.name ?? error?.message ?? <Spinner size="xs" />;

function IndirectSwitch({ on }: { on: boolean }) {
  return (
    <Switch.Root
      size="xs"
      colorPalette="brand"
      flexShrink={0}
      title="Also follow columns that join, filter, group or sort"
      checked={on}
      onCheckedChange={({ checked }) => go({ indirect: flag(checked) })}
    >
      <Switch.HiddenInput />
      <Switch.Control />
      <Switch.Label fontSize="xs">Indirect edges</Switch.Label>
    </Switch.Root>
  );
}

type Props = { lineage: Lineage; focus: TraceQuery; column: TraceQuery; problem?: string };

/** Says what narrows, lights or cuts short the graph, and undoes it. */
export function StatusBar({ lineage, focus, column, problem }: Props) {
  const { address } = useAddress();
  const moment = useMoment();
  const truncated = lineage.truncated || column.data?.truncated;
  if (!(address.focus || address.column || address.hide.length || moment || truncated || problem))
    return null;
  return (
    <HStack
      role="status"
      wrap="wrap"
      columnGap={4}
      rowGap={0}
      minHeight={8}
      paddingX={3}
      borderBottomWidth={1}
      fontSize="xs"
      flexShrink={0}
    >
      {moment && (
        <Choice
          label={address.at ? "As of" : "As of this run's end"}
          clear={address.at ? () => go({ at: undefined }) : undefined}
        >
          <Time at={moment} />
        </Choice>
      )}
      {address.hide.length > 0 && (
        <Choice label="Hiding" clear={() => go({ hide: undefined })}>
          {address.hide.map((type) => kindOf(type).label).join(", ")}
        </Choice>
      )}
      {address.focus && (
        <Choice label="Lineage of" clear={() => go({ focus: undefined })}>
          {startName(focus)}
        </Choice>
      )}
      {address.column && (
        <>
          <Choice label="Path of" clear={() => go({ column: undefined, edge: undefined })}>
            {startName(column)}
          </Choice>
          <IndirectSwitch on={Boolean(address.indirect)} />
        </>
      )}
      {truncated && (
        <Text color="fg.muted">Only a part is shown. Search, or press a card's + to go further.</Text>
      )}
      {problem && <Text color="fg.error">{problem}</Text>}
    </HStack>
  );
}
