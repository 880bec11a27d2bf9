import { Badge, HStack, Stack, Text } from "@chakra-ui/react";
import { Origin } from "../drift/Origin";
import { Code } from "../parts/Code";
import { Fold } from "../parts/Fold";
import { Named } from "../parts/Named";
import { Owners } from "../parts/Owners";
import { Paged } from "../parts/Paged";
import { Remark } from "../parts/Remark";
import { Time } from "../parts/Time";
import type { Result } from "../parts/useQuestion";
import { sentence, spoken } from "../parts/words";

function Evidence({ evidence }: { evidence: Result<"Evidence"> }) {
  const { kind, at, text, diff, on_path } = evidence;
  return (
    <Stack gap={0.5} fontSize="xs" borderLeftWidth={2} paddingLeft={2}>
      <Text overflowWrap="anywhere" fontWeight="medium">
        {sentence(text)}
      </Text>
      <Remark>
        {spoken(kind)} · <Time at={at} />
        {!on_path && " · in columns that do not feed this"}
      </Remark>
      <Origin {...evidence} />
      {diff && (
        <Fold label="The change">
          <Code text={diff} language="diff" />
        </Fold>
      )}
    </Stack>
  );
}

export function Cause({ cause }: { cause: Result<"Cause"> }) {
  return (
    <Stack
      as="article"
      aria-label={cause.name}
      gap={1.5}
      borderWidth={1}
      borderColor="border.emphasized"
      borderRadius="md"
      padding={2}
    >
      <HStack justify="space-between" align="start" title={cause.path.join(" → ")}>
        <Named id={cause.id} type={cause.type}>
          {cause.name}
        </Named>
        <Badge colorPalette={cause.likely ? "red" : "gray"}>
          {cause.likely ? "Likely cause" : "Changed"}
        </Badge>
      </HStack>
      <Remark>
        <Owners owners={cause.owners} />
        {cause.explains.length > 0 && ` · also explains ${cause.explains.join(", ")}`}
      </Remark>
      <Paged items={cause.evidence} first={3}>
        {(evidence) => <Evidence key={evidence.at + evidence.text} evidence={evidence} />}
      </Paged>
    </Stack>
  );
}
