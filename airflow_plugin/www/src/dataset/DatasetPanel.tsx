import { Box, Flex, Heading, HStack, Icon, IconButton, Stack, Tabs, Text } from "@chakra-ui/react";
import { useEffect, useRef } from "react";
import { FiCrosshair } from "react-icons/fi";
import { go, useAddressPart } from "../address";
import { Answer, answerIn, Questions } from "../answers/Questions";
import { useDataset } from "../api/lineal";
import type { DatasetDetail } from "../api/types";
import { heading } from "../graph/wording";
import { Close } from "../parts/Close";
import { kindOf } from "../parts/kinds";
import { Loaded } from "../parts/Notice";
import { About } from "./About";
import { Checks } from "./Checks";
import { Columns } from "./Columns";
import { History } from "./History";
import { Trends } from "./Trends";
import { Writers } from "./Writers";

const TABS = [
  { name: "columns", label: "Columns", Body: Columns, has: (d: DatasetDetail) => d.columns.length > 0 },
  { name: "about", label: "About", Body: About, has: () => true },
  { name: "job", label: "Job", Body: Writers, has: () => true },
  {
    name: "history",
    label: "History",
    Body: History,
    has: (d: DatasetDetail) => d.schema_history.length > 0,
  },
  {
    name: "trends",
    label: "Trends",
    Body: Trends,
    has: (d: DatasetDetail) => d.platform !== "asset",
  },
  { name: "tests", label: "Tests", Body: Checks, has: (d: DatasetDetail) => d.checks.length > 0 },
];

function Title({ dataset }: { dataset: DatasetDetail }) {
  const focused = useAddressPart("focus") === dataset.id;
  const focusLabel = "Show only this dataset's lineage";
  return (
    <HStack padding={3} paddingBottom={0} paddingRight={10} align="start">
      <Icon as={kindOf(dataset.type).icon} boxSize={4} marginTop={1} color="fg.muted" />
      <Stack gap={0} flex={1} minWidth={0}>
        <Heading as="h3" size="md" lineClamp={2} overflowWrap="anywhere">
          {heading(dataset)}
        </Heading>
        <Text color="fg.muted" fontSize="xs" truncate title={dataset.name}>
          {dataset.name === heading(dataset) ? kindOf(dataset.type).label : dataset.name}
        </Text>
      </Stack>
      <IconButton
        size="2xs"
        variant={focused ? "solid" : "ghost"}
        aria-label={focusLabel}
        aria-pressed={focused}
        title={focusLabel}
        onClick={() => go({ view: undefined, focus: focused ? undefined : dataset.id })}
      >
        <FiCrosshair />
      </IconButton>
    </HStack>
  );
}

function Sheets({ dataset }: { dataset: DatasetDetail }) {
  const panel = useAddressPart("panel");
  const tabs = TABS.filter((tab) => tab.has(dataset));
  const current = tabs.find((tab) => tab.name === panel) ?? tabs[0];
  return (
    <Tabs.Root
      value={current?.name}
      onValueChange={({ value }) => go({ panel: value })}
      size="sm"
      lazyMount
      unmountOnExit
      display="flex"
      flexDirection="column"
      flex={1}
      minHeight={0}
    >
      <Tabs.List paddingX={1.5} flexShrink={0}>
        {tabs.map(({ name, label }) => (
          <Tabs.Trigger key={name} value={name} paddingX={1.5} minWidth={0}>
            {label}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {tabs.map(({ name, Body }) => (
        <Tabs.Content key={name} value={name} flex={1} overflowY="auto" padding={3}>
          <Body dataset={dataset} />
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}

/** A keyboard user is taken to the panel, past the graph's many cards, and back when it closes. */
function useKeyboardFocus(id: string) {
  const panel = useRef<HTMLDivElement>(null);
  const opener = useRef<HTMLElement>(null);
  useEffect(() => {
    const active = document.querySelector<HTMLElement>(".lineal :focus-visible");
    if (!id || !active) return;
    if (!panel.current?.contains(active)) opener.current = active;
    panel.current?.focus({ preventScroll: true });
  }, [id]);
  useEffect(
    () => () => {
      if (document.activeElement === document.body) opener.current?.focus({ preventScroll: true });
    },
    [],
  );
  return panel;
}

export function DatasetPanel({ id }: { id: string }) {
  const panel = useAddressPart("panel");
  return (
    <Flex
      ref={useKeyboardFocus(id)}
      tabIndex={-1}
      outline="none"
      as="aside"
      aria-label="Dataset"
      direction="column"
      position="relative"
      width="clamp(340px, 38%, 620px)"
      flexShrink={0}
      borderLeftWidth={1}
      colorPalette="brand"
    >
      <Loaded key={id} query={useDataset(id)}>
        {(dataset) => (
          <>
            <Title dataset={dataset} />
            <Questions />
            {answerIn(panel) ? <Answer dataset={dataset} /> : <Sheets dataset={dataset} />}
          </>
        )}
      </Loaded>
      <Box position="absolute" top={3} right={3}>
        <Close label="Close the panel" onClick={() => go({ dataset: undefined, panel: undefined })} />
      </Box>
    </Flex>
  );
}
