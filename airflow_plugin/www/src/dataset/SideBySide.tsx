import { Box, chakra } from "@chakra-ui/react";
import type { SchemaVersion } from "../api/types";
import { Listing } from "../parts/Listing";

type Column = SchemaVersion["columns"][number];
type Pair = { before?: Column; after?: Column; changed: boolean };

/** The changed columns first, so that they show in a wide table too. */
function paired(older: SchemaVersion | undefined, { columns, changes }: SchemaVersion): Pair[] {
  const earlier = new Map(older?.columns.map((column) => [column.name.toLowerCase(), column]));
  const was = (name: string | null) => earlier.get(name?.toLowerCase() ?? "");
  const changed = new Set(changes.map(({ column }) => column));
  const oldNames = new Map(
    changes.filter(({ change }) => change === "renamed").map((each) => [each.column, each.before]),
  );
  return [
    ...changes
      .filter(({ change }) => change === "removed")
      .map(({ column }) => ({ before: was(column), changed: true })),
    ...columns.map((after) => ({
      before: was(oldNames.get(after.name) ?? after.name),
      after,
      changed: changed.has(after.name),
    })),
  ].sort((a, b) => Number(b.changed) - Number(a.changed));
}

function Cell({ column, changed }: { column?: Column; changed: boolean }) {
  if (!column) return "–";
  return (
    <Box
      as={changed ? "mark" : "span"}
      bg={changed ? "warning.subtle" : undefined}
      color="fg"
      fontWeight={changed ? "semibold" : undefined}
    >
      {column.name}{" "}
      <chakra.span color={changed ? "fg" : "fg.muted"} fontWeight="normal">
        {column.type}
      </chakra.span>
    </Box>
  );
}

export function SideBySide({ older, version }: { older?: SchemaVersion; version: SchemaVersion }) {
  const side = (which: "before" | "after") => (pair: Pair) => (
    <Cell column={pair[which]} changed={pair.changed} />
  );
  return (
    <Listing
      label="Schema versions"
      rows={paired(older, version)}
      columns={
        older
          ? [
              ["Before", side("before")],
              ["After", side("after")],
            ]
          : [["Column", side("after")]]
      }
    />
  );
}
