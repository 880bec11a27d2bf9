import { Input, Stack, Text } from "@chakra-ui/react";
import { memo, useEffect, useRef, useState } from "react";
import { FiZap } from "react-icons/fi";
import { go, useAddressPart } from "../address";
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
    <div className="lineal-derivation">
      {column.description && <p>{column.description}</p>}
      <Section title="Comes from">
        <Paged items={column.direct} first={10}>
          {({ dataset_id, dataset, column: name, subtype }) => (
            <p key={`${dataset}.${name}`}>
              <ColumnName datasetId={dataset_id} dataset={dataset} column={name} /> <small>{subtype}</small>
            </p>
          )}
        </Paged>
        {column.reason && <p>{REASONS.get(column.reason) ?? `Unknown: ${column.reason}`}</p>}
        {!column.direct.length && !column.reason && <p>No known source.</p>}
      </Section>
      {column.expression && <Code text={column.expression} language="sql" />}
      <Origins columnId={column.id} />
    </div>
  );
}

const Column = memo(({ column, chosen }: { column: ColumnDetail; chosen: boolean }) => {
  const { id, name, type, tags } = column;
  const row = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    if (chosen) row.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  return (
    <fieldset ref={row} className="lineal-column" aria-label={name}>
      <button
        type="button"
        data-column={id}
        aria-expanded={chosen}
        onClick={() => go({ column: chosen ? undefined : id, edge: undefined })}
      >
        <span title={name}>{name}</span>
        {tags.map((tag) => (
          <b key={tag} className="lineal-mark">
            {tag}
          </b>
        ))}
        <small>{type}</small>
      </button>
      <button
        type="button"
        aria-label={IMPACT_LABEL}
        title={IMPACT_LABEL}
        onClick={() => go({ column: id, panel: "impact", edge: undefined })}
      >
        <FiZap />
      </button>
      {chosen && <Derivation column={column} />}
    </fieldset>
  );
});

export function Columns({ dataset: { columns, gap } }: { dataset: DatasetDetail }) {
  const chosenId = useAddressPart("column");
  const [filter, setFilter] = useState("");
  const matches = columns.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  // A chosen column far down a wide table is moved up, so that the rows before it need not be drawn.
  const chosenAt = matches.findIndex(({ id }) => id === chosenId);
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
        {(column) => <Column key={column.id} column={column} chosen={column.id === chosenId} />}
      </Paged>
      {!matches.length && <Text padding={2}>No column has that in its name.</Text>}
    </Stack>
  );
}
