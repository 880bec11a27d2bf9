import { Badge, Box, chakra, HStack, IconButton, Input, Stack, Text } from "@chakra-ui/react";
import { useEffect, useRef, useState } from "react";
import { FiZap } from "react-icons/fi";
import { useAddress } from "../address";
import type { ColumnDetail, DatasetDetail } from "../api/types";
import { Code } from "../parts/Code";
import { Paged } from "../parts/Paged";
import { Section } from "../parts/Section";
import { counted } from "../parts/words";
import { ColumnName } from "./ColumnName";
import { Origins } from "./Origins";

const FIRST_SHOWN = 50;
const FILTER_FROM = 13;
const IMPACT_LABEL = "What breaks without this column?";

const REASONS = new Map([
  ["constant", "A constant: no column flows into it."],
  ["indirect", "Decided only by conditions, row counts or order. Switch on indirect edges to see them."],
]);

function Derivation({ column }: { column: ColumnDetail }) {
  return (
    <Stack gap={2} paddingX={2} paddingBottom={2} fontSize="xs" overflowWrap="anywhere">
      {column.description && <Text whiteSpace="pre-line">{column.description}</Text>}
      <Section title="Comes from">
        <Paged items={column.direct} first={10}>
          {({ dataset_id, dataset, column: name, subtype }) => (
            <Text key={`${dataset}.${name}`}>
              <ColumnName datasetId={dataset_id} dataset={dataset} column={name} />{" "}
              <chakra.span color="fg.muted">{subtype}</chakra.span>
            </Text>
          )}
        </Paged>
        {column.reason && <Text>{REASONS.get(column.reason) ?? `Unknown: ${column.reason}`}</Text>}
        {!column.direct.length && !column.reason && <Text>No known source.</Text>}
      </Section>
      {column.expression && <Code text={column.expression} language="sql" />}
      <Origins columnId={column.id} />
    </Stack>
  );
}

function Column({ column, chosen, choose }: { column: ColumnDetail; chosen: boolean; choose: () => void }) {
  const { go } = useAddress();
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (chosen) row.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  return (
    <Box
      ref={row}
      role="group"
      aria-label={column.name}
      borderRadius="sm"
      borderWidth={1}
      borderColor={chosen ? "border.info" : "transparent"}
    >
      <HStack gap={0}>
        <HStack
          asChild
          flex={1}
          minWidth={0}
          paddingX={2}
          paddingY={1}
          cursor="pointer"
          _hover={{ bg: "bg.muted" }}
        >
          <button type="button" aria-expanded={chosen} onClick={choose}>
            <Text as="span" truncate fontWeight={chosen ? "semibold" : "normal"} title={column.name}>
              {column.name}
            </Text>
            {column.tags.map((tag) => (
              <Badge key={tag} size="xs">
                {tag}
              </Badge>
            ))}
            <Text
              as="span"
              truncate
              marginLeft="auto"
              maxWidth="45%"
              flexShrink={0}
              color="fg.muted"
              fontSize="xs"
            >
              {column.type}
            </Text>
          </button>
        </HStack>
        <IconButton
          size="2xs"
          variant="ghost"
          color="fg.muted"
          aria-label={IMPACT_LABEL}
          title={IMPACT_LABEL}
          onClick={() => go({ column: column.id, panel: "impact", edge: undefined })}
        >
          <FiZap />
        </IconButton>
      </HStack>
      {chosen && <Derivation column={column} />}
    </Box>
  );
}

export function Columns({ dataset: { columns, gap } }: { dataset: DatasetDetail }) {
  const { address, go } = useAddress();
  const [filter, setFilter] = useState("");
  const matches = columns.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  // A chosen column far down a wide table is moved up, so that the rows before it need not be drawn.
  const chosenAt = matches.findIndex(({ id }) => id === address.column);
  if (chosenAt >= FIRST_SHOWN) matches.unshift(...matches.splice(chosenAt, 1));
  const filterLabel = `Filter ${counted(columns.length, "column")}`;
  return (
    <Stack gap={0} margin={-1.5}>
      {gap && (
        <Text padding={2} fontSize="xs" color="fg.muted">
          Lineage is incomplete: {gap}
        </Text>
      )}
      {columns.length >= FILTER_FROM && (
        <Input
          size="xs"
          marginBottom={1}
          aria-label={filterLabel}
          placeholder={filterLabel}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <Paged items={matches} first={FIRST_SHOWN}>
        {(column) => {
          const chosen = column.id === address.column;
          const choose = () => go({ column: chosen ? undefined : column.id, edge: undefined });
          return <Column key={column.id} column={column} chosen={chosen} choose={choose} />;
        }}
      </Paged>
      {!matches.length && <Text padding={2}>No column has that in its name.</Text>}
    </Stack>
  );
}
