import { Box, Button, HStack } from "@chakra-ui/react";
import { FiArrowLeft, FiSearch, FiZap } from "react-icons/fi";
import { useAddress } from "../address";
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
  const { address, go } = useAddress();
  return (
    <HStack paddingX={3} paddingTop={1.5} gap={1.5}>
      {QUESTIONS.map(({ name, label, icon }) => {
        const asked = name === address.panel;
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
      {answerIn(address.panel) && (
        <Button size="2xs" variant="ghost" marginLeft="auto" onClick={() => go({ panel: undefined })}>
          <FiArrowLeft /> Details
        </Button>
      )}
    </HStack>
  );
}

export function Answer({ dataset }: { dataset: DatasetDetail }) {
  const { address } = useAddress();
  const question = answerIn(address.panel);
  if (!question) return null;
  return (
    <Box
      as="section"
      aria-label={question.label}
      flex={1}
      overflowY="auto"
      marginTop={2}
      padding={3}
      borderTopWidth={1}
    >
      <question.Body subject={subjectOf(dataset, address.column)} />
    </Box>
  );
}
