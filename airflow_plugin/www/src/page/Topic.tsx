import { Heading, HStack, Stack, Text } from "@chakra-ui/react";
import type { ReactNode } from "react";

type Props = { title: ReactNode; advice?: ReactNode; aside?: ReactNode; children: ReactNode };

/** A titled part of the page. */
export function Topic({ title, advice, aside, children }: Props) {
  return (
    <Stack as="section" gap={1} minWidth={0}>
      <HStack justify="space-between">
        <Heading as="h2" size="md" overflowWrap="anywhere">
          {title}
        </Heading>
        {aside}
      </HStack>
      {advice && <Text color="fg.muted">{advice}</Text>}
      {children}
    </Stack>
  );
}
