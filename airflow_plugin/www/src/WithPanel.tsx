import { Box, Flex } from "@chakra-ui/react";
import { memo, type ReactNode, useDeferredValue } from "react";
import { useAddressPart } from "./address";
import { DatasetPanel } from "./dataset/DatasetPanel";
import { useForesight } from "./graph/useForesight";

const Panel = memo(DatasetPanel);

/** A view with the chosen dataset's panel beside it. The view shows the choice without waiting for that. */
export function WithPanel({ children }: { children: ReactNode }) {
  const chosen = useDeferredValue(useAddressPart("dataset"));
  return (
    <Flex {...useForesight()} flex={1} minHeight={0} borderWidth={1} borderRadius="md" overflow="hidden">
      <Box flex={1} minWidth={0} position="relative" overflowY="auto">
        {children}
      </Box>
      {chosen && <Panel id={chosen} />}
    </Flex>
  );
}
