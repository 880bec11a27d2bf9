import { Box, HStack, Stack, Text } from "@chakra-ui/react";
import type { DatasetDetail, SchemaVersion } from "../api/types";
import { Change } from "../drift/Change";
import { Origin } from "../drift/Origin";
import { Fold } from "../parts/Fold";
import { Paged } from "../parts/Paged";
import { Time } from "../parts/Time";
import { counted } from "../parts/words";
import { SideBySide } from "./SideBySide";

type Props = { version: SchemaVersion; older?: SchemaVersion; current: boolean };

function Version({ version, older, current }: Props) {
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
      <Box fontSize="xs">
        <Fold
          label={older ? "Beside the version before" : counted(version.columns.length, "column")}
          startsOpen={current}
        >
          <SideBySide older={older} version={version} />
        </Fold>
      </Box>
    </Stack>
  );
}

export function History({ dataset: { schema_history: versions } }: { dataset: DatasetDetail }) {
  return (
    <Stack gap={4}>
      <Paged items={versions} first={10}>
        {(version) => (
          <Version
            key={version.since}
            version={version}
            older={versions[versions.indexOf(version) + 1]}
            current={version === versions[0]}
          />
        )}
      </Paged>
    </Stack>
  );
}
