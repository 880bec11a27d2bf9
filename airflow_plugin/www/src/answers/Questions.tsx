import { Box, Button, HStack } from "@chakra-ui/react";
import { FiArrowLeft, FiSearch, FiZap } from "react-icons/fi";
import { go, useAddressPart } from "../address";
import type { DatasetDetail } from "../api/types";
import { Impact } from "./Impact";
import { Incident } from "./Incident";
import { subjectOf } from "./subject";

const QUESTIONS = [
  { name: "impact", label: "What breaks?", icon: <FiZap />, Body: Impact },
  { name: "cause", label: "Looks wrong?", icon: <FiSearch />, Body: Incident },
];

export const answerIn = (panel: string | undefined) => QUESTIONS.find(({ name }) => name === panel);

/** What can be asked about the panel's dataset. An answer takes the place of its sheets. */
export function Questions() {
  const panel = useAddressPart("panel");
  return (
    <HStack paddingX={3} paddingTop={1.5} gap={1.5}>
      {QUESTIONS.map(({ name, label, icon }) => {
        const asked = name === panel;
        return (
          <Button
            key={name}
            size="2xs"
            variant={asked ? "solid" : "outline"}
            aria-pressed={asked}
            onClick={() => go({ panel: asked ? undefined : name })}
          >
            {icon} {label}
          </Button>
        );
      })}
      {answerIn(panel) && (
        <Button size="2xs" variant="ghost" marginLeft="auto" onClick={() => go({ panel: undefined })}>
          <FiArrowLeft /> Details
        </Button>
      )}
    </HStack>
  );
}

export function Answer({ dataset }: { dataset: DatasetDetail }) {
  const question = answerIn(useAddressPart("panel"));
  const column = useAddressPart("column");
  if (!question) return null;
  return (
    <Box
      as="section"
      aria-label={question.label}
      tabIndex={0}
      flex={1}
      overflowY="auto"
      marginTop={2}
      padding={3}
      borderTopWidth={1}
    >
      <question.Body subject={subjectOf(dataset, column)} />
    </Box>
  );
}
