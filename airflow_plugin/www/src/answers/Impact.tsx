import { HStack, Stack, Text } from "@chakra-ui/react";
import { Choice } from "../parts/Choice";
import { Loaded } from "../parts/Notice";
import { Owners } from "../parts/Owners";
import { Section } from "../parts/Section";
import { useChoice } from "../parts/useParam";
import { useQuestion } from "../parts/useQuestion";
import { Affected } from "./Affected";
import type { Subject } from "./subject";

const WORDS = {
  drop: "drop",
  rename: "rename",
  retype: "retype",
  logic: "recompute",
  rows: "filter",
  add: "add a column to",
};

export function Impact({ subject: { id, name, isColumn } }: { subject: Subject }) {
  const changes = isColumn
    ? (["drop", "rename", "retype", "logic"] as const)
    : (["drop", "rename", "logic", "rows", "add"] as const);
  const [change, setChange] = useChoice<keyof typeof WORDS>("change", changes);
  return (
    <Stack gap={4}>
      <HStack wrap="wrap" gap={1.5}>
        If I
        <Choice
          label="Change"
          value={change}
          options={changes.map((each) => [each, WORDS[each]])}
          onChange={setChange}
        />
        <Text fontWeight="semibold" overflowWrap="anywhere">
          {name}
        </Text>
      </HStack>
      <Loaded query={useQuestion("impact", { id, change })}>
        {(impact) => (
          <>
            {impact.owners.length > 0 && (
              <Section title="Whom to tell">
                <Text>
                  <Owners owners={impact.owners} />
                </Text>
              </Section>
            )}
            <Affected impact={impact} />
          </>
        )}
      </Loaded>
    </Stack>
  );
}
