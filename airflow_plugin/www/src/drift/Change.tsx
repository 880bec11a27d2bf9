import { Badge, Code, HStack, Text } from "@chakra-ui/react";
import { FiEdit3, FiMinus, FiPlus, FiRefreshCw, FiRotateCcw } from "react-icons/fi";
import type { DriftEvent } from "../api/types";
import { Time } from "../parts/Time";
import { spoken } from "../parts/words";

const LOOKS = {
  added: { icon: <FiPlus />, palette: "green" },
  removed: { icon: <FiMinus />, palette: "red" },
  renamed: { icon: <FiEdit3 />, palette: "amber" },
  retyped: { icon: <FiRefreshCw />, palette: "amber" },
};

function Name({ children }: { children: string | null }) {
  return (
    <Code variant="plain" padding={0} fontSize="13px" fontWeight="semibold" overflowWrap="anywhere">
      {children}
    </Code>
  );
}

function Revert({ label, at }: { label: string; at: string }) {
  return (
    <Badge variant="outline" colorPalette="gray">
      <FiRotateCcw /> {label} <Time at={at} />
    </Badge>
  );
}

export function Change({ event }: { event: DriftEvent }) {
  const { change, column, before, after } = event;
  return (
    <HStack wrap="wrap" rowGap={0.5}>
      <Badge colorPalette={LOOKS[change].palette} minWidth="5.25rem">
        {LOOKS[change].icon} {spoken(change)}
      </Badge>
      {change === "renamed" ? (
        <span>
          <Name>{before}</Name> → <Name>{after}</Name>
        </span>
      ) : (
        <>
          <Name>{column}</Name>
          <Text color="fg.muted" fontSize="xs" overflowWrap="anywhere">
            {[before, after].filter(Boolean).join(" → ")}
          </Text>
        </>
      )}
      {event.reverts && <Revert label="Reverts the change of" at={event.reverts} />}
      {event.reverted_at && <Revert label="Reverted" at={event.reverted_at} />}
    </HStack>
  );
}
