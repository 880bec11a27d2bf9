import { Text } from "@chakra-ui/react";
import type { ReactNode } from "react";

export function Remark({ children }: { children: ReactNode }) {
  return (
    <Text fontSize="xs" color="fg.muted" overflowWrap="anywhere">
      {children}
    </Text>
  );
}
