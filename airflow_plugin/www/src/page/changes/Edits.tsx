import { Badge, HStack, Stack, Text } from "@chakra-ui/react";
import { Code } from "../../parts/Code";
import { Paged } from "../../parts/Paged";
import { Prose } from "../../parts/Prose";
import { Remark } from "../../parts/Remark";
import type { Result } from "../../parts/useQuestion";
import { spoken } from "../../parts/words";

const marked = (sign: string, text: string | null) =>
  text?.split("\n").map((line) => `${sign} ${line}`) ?? [];

function Edit({ edit: { dataset, column, kind, before, after, path } }: { edit: Result<"Edit-Output"> }) {
  const isCode = kind === "logic" || kind === "rows";
  const lines = isCode ? [...marked("-", before), ...marked("+", after)] : [];
  return (
    <Stack gap={1}>
      <HStack wrap="wrap" rowGap={0}>
        <Badge colorPalette="gray" variant="outline">
          {spoken(kind)}
        </Badge>
        <Text overflowWrap="anywhere">
          {dataset}
          {column && (
            <>
              .<b>{column}</b>
            </>
          )}
        </Text>
        {!isCode && <Remark>{[before, after].filter(Boolean).join(" → ")}</Remark>}
      </HStack>
      {path && <Remark>{path}</Remark>}
      {lines.length > 0 && <Code text={lines.join("\n")} language="diff" />}
    </Stack>
  );
}

export function Edits({ diff: { changes, notes } }: { diff: Result<"ChangeRequest">["diff"] }) {
  return (
    <Stack gap={3}>
      <Paged items={changes} first={10}>
        {(edit) => <Edit key={`${edit.dataset} ${edit.column} ${edit.kind}`} edit={edit} />}
      </Paged>
      {!changes.length && <Text>No table or column changes.</Text>}
      {notes.map((note) => (
        <Remark key={note}>
          <Prose text={note} />
        </Remark>
      ))}
    </Stack>
  );
}
