// biome-ignore-all lint/suspicious/noArrayIndexKey: rows hold no state, and many have no id
import { Stack, Table } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { usePaged } from "./Paged";

type Column<Row> = [heading: string, cell: (row: Row) => ReactNode, width?: string];
type Props<Row> = { label: string; rows: Row[]; columns: Column<Row>[] };

/** A table of any length, in the look of Airflow's own. */
export function Listing<Row>({ label, rows, columns }: Props<Row>) {
  const [shown, more] = usePaged(rows, 25);
  return (
    <Stack gap={1}>
      <Table.Root size="sm" aria-label={label} tableLayout="fixed" fontSize="inherit">
        <Table.Header>
          <Table.Row bg="transparent">
            {columns.map(([heading, , width]) => (
              <Table.ColumnHeader key={heading} width={width} paddingLeft={0} paddingY={1.5}>
                {heading}
              </Table.ColumnHeader>
            ))}
          </Table.Row>
        </Table.Header>
        <Table.Body>
          {shown.map((row, at) => (
            <Table.Row key={at} bg="transparent" verticalAlign="top">
              {columns.map(([heading, cell]) => (
                <Table.Cell key={heading} paddingLeft={0} paddingY={1.5} overflowWrap="anywhere">
                  {cell(row)}
                </Table.Cell>
              ))}
            </Table.Row>
          ))}
        </Table.Body>
      </Table.Root>
      {more}
    </Stack>
  );
}
