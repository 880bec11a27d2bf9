import { Badge, HStack, Text } from "@chakra-ui/react";
import type { Consumer, DriftEvent } from "../api/types";
import { kindOf } from "../parts/kinds";
import { MoveLink } from "../parts/links";
import { Paged } from "../parts/Paged";
import { shortName } from "../parts/words";

function ConsumerChip({ consumer: { id, name, type, columns, certain } }: { consumer: Consumer }) {
  const Kind = kindOf(type).icon;
  const how = certain ? columns.join(", ") : "It reads the table, and may or may not use this column.";
  const content = (
    <>
      <Kind />
      <Text as="span" truncate>
        {shortName(name, type)}
      </Text>
      {!certain && <i>maybe</i>}
    </>
  );
  return (
    <Badge
      asChild
      variant={certain ? "subtle" : "outline"}
      colorPalette="gray"
      maxWidth="100%"
      title={`${name}: ${how}`}
    >
      {type === "restricted" ? (
        <span>{content}</span>
      ) : (
        <MoveLink to={{ dataset: id, panel: undefined }}>{content}</MoveLink>
      )}
    </Badge>
  );
}

export function Downstream({ event: { change, downstream, downstream_truncated } }: { event: DriftEvent }) {
  if (change === "added" && !downstream.length) return null;
  return (
    <HStack wrap="wrap" gap={1} fontSize="xs" paddingLeft="5.75rem">
      <Text color="fg.muted" marginRight={1}>
        {downstream.length ? "Downstream" : "No known reader of this column"}
      </Text>
      <Paged items={downstream} first={16}>
        {(consumer) => <ConsumerChip key={consumer.id} consumer={consumer} />}
      </Paged>
      {downstream_truncated && <Text color="fg.muted">and more than can be listed</Text>}
    </HStack>
  );
}
