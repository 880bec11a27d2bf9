import { HStack, Spacer, Stack, Text, Timeline } from "@chakra-ui/react";
import { FiActivity, FiCheckCircle } from "react-icons/fi";
import type { DriftEvent } from "../api/types";
import { groupBy } from "../parts/groupBy";
import { DatasetLink, MoveLink } from "../parts/links";
import { Notice } from "../parts/Notice";
import { Paged } from "../parts/Paged";
import { Time } from "../parts/Time";
import { Change } from "./Change";
import { Downstream } from "./Downstream";
import { Origin } from "./Origin";

/** The changes that one run showed in one dataset. */
function Entry({ events }: { events: DriftEvent[] }) {
  const [first] = events;
  if (!first) return null;
  const id = first.dataset_id;
  return (
    <Timeline.Item>
      <Timeline.Connector>
        <Timeline.Separator />
        <Timeline.Indicator colorPalette="warning">
          <FiActivity />
        </Timeline.Indicator>
      </Timeline.Connector>
      <Timeline.Content gap={2} paddingBottom={5} minWidth={0}>
        <Stack gap={0.5}>
          <HStack wrap="wrap" columnGap={3} rowGap={0}>
            <Text fontWeight="semibold">
              <DatasetLink id={id} panel="history">
                {first.dataset}
              </DatasetLink>
            </Text>
            <Time at={first.at} />
            <Spacer />
            <Text fontSize="xs">
              <MoveLink to={{ view: undefined, dataset: id, focus: id, panel: "history" }}>
                Show on graph
              </MoveLink>
            </Text>
          </HStack>
          <Origin {...first} />
        </Stack>
        <Paged items={events} first={10}>
          {(event) => (
            <Stack key={event.change + event.column} gap={1}>
              <Change event={event} />
              <Downstream event={event} />
            </Stack>
          )}
        </Paged>
      </Timeline.Content>
    </Timeline.Item>
  );
}

export function DriftTimeline({ events }: { events: DriftEvent[] }) {
  if (!events.length) {
    return (
      <Notice icon={FiCheckCircle} title="No schema drift seen">
        When a run shows a column added, removed, renamed or retyped, it is listed here with what lies
        downstream.
      </Notice>
    );
  }
  const entries = [...groupBy(events, (event) => event.dataset_id + event.at)];
  return (
    <Timeline.Root aria-label="Schema drift" size="lg" variant="subtle" padding={4} maxWidth="5xl">
      <Paged items={entries} first={20}>
        {([key, entry]) => <Entry key={key} events={entry} />}
      </Paged>
    </Timeline.Root>
  );
}
