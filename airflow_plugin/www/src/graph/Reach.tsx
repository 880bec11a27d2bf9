import { Button, ButtonGroup, Stack } from "@chakra-ui/react";
import { FiSliders } from "react-icons/fi";
import { useAddress } from "../address";
import { Flyout } from "../parts/Flyout";
import { Section } from "../parts/Section";

const HOPS = ["0", "1", "2", "3", "4", "5", undefined];
const SIDES = [
  { key: "up", title: "Hops upstream" },
  { key: "down", title: "Hops downstream" },
] as const;

/** How far the graph goes beyond the Dag's own datasets. */
export function Reach() {
  const { address, go } = useAddress();
  const limited = address.up || address.down;
  const label = limited ? `Reach: ${address.up ?? "all"} up, ${address.down ?? "all"} down` : "Reach";
  return (
    <Flyout label={label} icon={<FiSliders />} width="auto">
      <Stack gap={3}>
        {SIDES.map(({ key, title }) => (
          <Section key={key} title={title}>
            <ButtonGroup role="group" aria-label={title} attached size="xs">
              {HOPS.map((hops) => (
                <Button
                  key={hops ?? "all"}
                  variant={hops === address[key] ? "solid" : "outline"}
                  aria-pressed={hops === address[key]}
                  onClick={() => go({ [key]: hops })}
                >
                  {hops ?? "All"}
                </Button>
              ))}
            </ButtonGroup>
          </Section>
        ))}
      </Stack>
    </Flyout>
  );
}
