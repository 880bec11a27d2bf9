import { Box, HStack, Stack, Text } from "@chakra-ui/react";
import { useState } from "react";
import type { DatasetDetail, SchemaVersion } from "../api/types";
import { Change } from "../drift/Change";
import { Origin } from "../drift/Origin";
import { Facts } from "../parts/Facts";
import { Paged } from "../parts/Paged";
import { Time } from "../parts/Time";
import { counted } from "../parts/words";

function Version({ version, current }: { version: SchemaVersion; current: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <Stack gap={1.5}>
      <HStack justify="space-between">
        <Text fontWeight="semibold">
          <Time at={version.since} />
        </Text>
        {current && (
          <Text fontSize="xs" color="fg.muted">
            Current
          </Text>
        )}
      </HStack>
      <Paged items={version.changes} first={10}>
        {(event) => <Change key={event.change + event.column} event={event} />}
      </Paged>
      <Origin {...version.changes[0]} job={version.job} run={version.run} commit={version.commit} />
      <Box asChild fontSize="xs">
        <details onToggle={(event) => setOpen(event.currentTarget.open)}>
          <Box as="summary" cursor="pointer" color="fg.muted">
            {counted(version.columns.length, "column")}
          </Box>
          {open && <Facts facts={version.columns.map(({ name, type }) => [name, type ?? "unknown type"])} />}
        </details>
      </Box>
    </Stack>
  );
}

export function History({ dataset: { schema_history: versions } }: { dataset: DatasetDetail }) {
  return (
    <Stack gap={4}>
      <Paged items={versions} first={10}>
        {(version) => <Version key={version.since} version={version} current={version === versions[0]} />}
      </Paged>
    </Stack>
  );
}
