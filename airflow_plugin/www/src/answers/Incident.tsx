import { Button, Clipboard, HStack, Stack, Text } from "@chakra-ui/react";
import { Choice } from "../parts/Choice";
import { Fold } from "../parts/Fold";
import { Named } from "../parts/Named";
import { Loaded } from "../parts/Notice";
import { Owners } from "../parts/Owners";
import { Paged } from "../parts/Paged";
import { Prose } from "../parts/Prose";
import { Remark } from "../parts/Remark";
import { Section } from "../parts/Section";
import { useChoice } from "../parts/useParam";
import { type Result, useQuestion } from "../parts/useQuestion";
import { counted } from "../parts/words";
import { Affected } from "./Affected";
import { Cause } from "./Cause";
import type { Subject } from "./subject";

const PERIODS: [string, string][] = [
  ["1d", "a day"],
  ["3d", "3 days"],
  ["7d", "a week"],
  ["4w", "4 weeks"],
];

function Fallout({ fallout }: { fallout: Result<"Fallout"> }) {
  return (
    <Section title="Whom to tell">
      <HStack justify="space-between">
        <Text>
          <Owners owners={fallout.owners} />
        </Text>
        <Clipboard.Root value={fallout.message}>
          <Clipboard.Trigger asChild>
            <Button size="2xs" variant="outline" aria-label="Copy a message">
              <Clipboard.Indicator /> Copy a message
            </Button>
          </Clipboard.Trigger>
        </Clipboard.Root>
      </HStack>
      <Fold label="What else it reaches">
        <Affected impact={fallout} />
      </Fold>
    </Section>
  );
}

function Findings({
  incident: { summary, causes, fallout, upstream, notes },
}: {
  incident: Result<"Incident">;
}) {
  return (
    <>
      <Text overflowWrap="anywhere">{summary}</Text>
      <Paged items={causes} first={3}>
        {(cause) => <Cause key={cause.id} cause={cause} />}
      </Paged>
      {fallout && <Fallout fallout={fallout} />}
      <Fold label={`${counted(upstream.length, "dataset")} looked at`}>
        <Stack gap={1}>
          <Paged items={upstream} first={20}>
            {({ id, type, name }) => (
              <Named key={id} id={id} type={type}>
                {name}
              </Named>
            )}
          </Paged>
        </Stack>
      </Fold>
      {notes.map((note) => (
        <Remark key={note}>
          <Prose text={note} />
        </Remark>
      ))}
    </>
  );
}

export function Incident({ subject: { id, name } }: { subject: Subject }) {
  const [since, setSince] = useChoice("since", ["3d", "1d", "7d", "4w"]);
  return (
    <Stack gap={3}>
      <HStack wrap="wrap" gap={1.5}>
        <Text overflowWrap="anywhere">
          <b>{name}</b> went wrong within
        </Text>
        <Choice label="Period" value={since} options={PERIODS} onChange={setSince} />
      </HStack>
      <Loaded query={useQuestion("incident", { id, since })}>
        {(incident) => <Findings incident={incident} />}
      </Loaded>
    </Stack>
  );
}
