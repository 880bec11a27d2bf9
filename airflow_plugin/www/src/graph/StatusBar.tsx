import { CloseButton, HStack, Spinner, Switch, Text } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { flag, useAddress } from "../address";
import type { useTrace } from "../api/lineal";
import { type Lineage, startOf } from "./model";

type TraceQuery = ReturnType<typeof useTrace>;

type ChoiceProps = { label: string; query: TraceQuery; clear: () => void; children?: ReactNode };

function Choice({ label, query: { data, error }, clear, children }: ChoiceProps) {
  const name = startOf(data)?.name;
  return (
    <HStack gap={1.5} minWidth={0}>
      <Text color="fg.muted" flexShrink={0}>
        {label}
      </Text>
      <Text truncate fontWeight="semibold" title={name ?? error?.message}>
        {name ?? error?.message}
      </Text>
      {!data && !error && <Spinner size="xs" />}
      <CloseButton size="2xs" aria-label={`Clear: ${label}`} onClick={clear} />
      {children}
    </HStack>
  );
}

type Props = { lineage: Lineage; focus: TraceQuery; column: TraceQuery; problem?: string };

/** Says what narrows, lights or cuts short the graph, and undoes it. */
export function StatusBar({ lineage, focus, column, problem }: Props) {
  const { address, go } = useAddress();
  const truncated = lineage.truncated || column.data?.truncated;
  if (!address.focus && !address.column && !truncated && !problem) return null;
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
      {address.focus && <Choice label="Lineage of" query={focus} clear={() => go({ focus: undefined })} />}
      {address.column && (
        <Choice label="Path of" query={column} clear={() => go({ column: undefined, edge: undefined })}>
          <Switch.Root
            size="xs"
            colorPalette="brand"
            flexShrink={0}
            title="Also follow columns that join, filter, group or sort"
            checked={Boolean(address.indirect)}
            onCheckedChange={({ checked }) => go({ indirect: flag(checked) })}
          >
            <Switch.HiddenInput />
            <Switch.Control />
            <Switch.Label fontSize="xs">Indirect edges</Switch.Label>
          </Switch.Root>
        </Choice>
      )}
      {truncated && <Text color="fg.muted">Only the nearest part is shown. Search to go further.</Text>}
      {problem && <Text color="fg.error">{problem}</Text>}
    </HStack>
  );
}
