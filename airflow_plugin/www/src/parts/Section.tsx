import { Heading, Stack } from "@chakra-ui/react";
import type { ReactNode } from "react";

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Stack gap={1}>
      <Heading as="h3" size="xs" color="fg.muted" fontWeight="medium" textTransform="uppercase">
        {title}
      </Heading>
      {children}
    </Stack>
  );
}
