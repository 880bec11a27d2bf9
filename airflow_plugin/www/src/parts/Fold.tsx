import { Box } from "@chakra-ui/react";
import { type ReactNode, useState } from "react";

type Props = { label: ReactNode; startsOpen?: boolean; children: ReactNode };

/** Detail that is drawn only once it is asked for. */
export function Fold({ label, startsOpen = false, children }: Props) {
  const [open, setOpen] = useState(startsOpen);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <Box as="summary" cursor="pointer" color="fg.muted">
        {label}
      </Box>
      {open && <Box paddingTop={1}>{children}</Box>}
    </details>
  );
}
