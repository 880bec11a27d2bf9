import { Badge, HStack, Stack, Text } from "@chakra-ui/react";
import type { Check, DatasetDetail } from "../api/types";
import { Paged } from "../parts/Paged";
import { StateBadge } from "../parts/State";
import { Time } from "../parts/Time";
import { counted, spoken } from "../parts/words";

function CheckRow({ check: { name, kind, column, last_run: run } }: { check: Check }) {
  const at = run?.ended_at ?? run?.started_at;
  return (
    <HStack align="start" justify="space-between">
      <Stack gap={0} minWidth={0} overflowWrap="anywhere">
        <Text fontSize="xs" fontWeight="medium">
          {name}
        </Text>
        <Text fontSize="xs" color="fg.muted">
          {column ?? spoken(kind)}
          {run?.failures ? ` · ${counted(run.failures, "failing row")}` : ""}
          {at && " · "}
          {at && <Time at={at} />}
        </Text>
      </Stack>
      {run ? <StateBadge state={run.state} /> : <Badge colorPalette="gray">Not run</Badge>}
    </HStack>
  );
}

export function Checks({ dataset }: { dataset: DatasetDetail }) {
  return (
    <Stack gap={3}>
      <Paged items={dataset.checks} first={50}>
        {(check) => <CheckRow key={`${check.name} ${check.column}`} check={check} />}
      </Paged>
    </Stack>
  );
}
