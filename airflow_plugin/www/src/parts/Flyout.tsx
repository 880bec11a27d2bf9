import { Button, Popover } from "@chakra-ui/react";
import type { ReactNode } from "react";

type Props = { label: string; icon: ReactNode; width: string; children: ReactNode };

/** A toolbar button that opens a small sheet. It uses no portal, so that it shows in full screen too. */
export function Flyout({ label, icon, width, children }: Props) {
  return (
    <Popover.Root lazyMount unmountOnExit positioning={{ placement: "bottom-end" }} size="sm">
      <Popover.Trigger asChild>
        <Button size="xs" variant="outline" fontSize="sm" aria-label={label}>
          {icon} <span className="lineal-spare-label">{label}</span>
        </Button>
      </Popover.Trigger>
      <Popover.Positioner>
        <Popover.Content aria-label={label} width={width}>
          <Popover.Body>{children}</Popover.Body>
        </Popover.Content>
      </Popover.Positioner>
    </Popover.Root>
  );
}
