import { Button, ButtonGroup, Checkbox, Grid, Input, Stack } from "@chakra-ui/react";
import { FiFilter } from "react-icons/fi";
import { go, toggled, useAddress, useAddressPart } from "../address";
import type { Node } from "../api/types";
import { Flyout } from "../parts/Flyout";
import { kindOf } from "../parts/kinds";
import { Section } from "../parts/Section";
import { spoken } from "../parts/words";
import { typesOf } from "./model";

const HOPS = [undefined, "0", "1", "2", "3", "4", "all"];

function Hops({ side, title }: { side: "up" | "down"; title: string }) {
  const chosen = useAddressPart(side);
  return (
    <Section title={title}>
      <ButtonGroup role="group" aria-label={title} attached size="2xs">
        {HOPS.map((hops) => (
          <Button
            key={hops ?? ""}
            variant={hops === chosen ? "solid" : "outline"}
            aria-pressed={hops === chosen}
            onClick={() => go({ [side]: hops, grow: undefined })}
          >
            {spoken(hops ?? "nearest")}
          </Button>
        ))}
      </ButtonGroup>
    </Section>
  );
}

function Kinds({ datasets }: { datasets: Node[] }) {
  const { hide } = useAddress();
  const types = [...new Set([...typesOf(datasets), ...hide])];
  return (
    <Section title="Kinds">
      <Grid templateColumns="repeat(2, auto)" gap={2}>
        {types.map((type) => (
          <Checkbox.Root
            key={type}
            size="sm"
            checked={!hide.includes(type)}
            onCheckedChange={() => go({ hide: toggled(hide, type) })}
          >
            <Checkbox.HiddenInput />
            <Checkbox.Control />
            <Checkbox.Label fontWeight="normal">{kindOf(type).label}</Checkbox.Label>
          </Checkbox.Root>
        ))}
      </Grid>
    </Section>
  );
}

function PastDate() {
  const at = useAddressPart("at");
  return (
    <Section title="As at the end of a day (UTC)">
      <Input
        type="date"
        size="xs"
        aria-label="Past date"
        max={new Date().toISOString().slice(0, 10)}
        defaultValue={at?.slice(0, 10)}
        onChange={({ target: { value } }) => {
          // A year is typed digit by digit, and each is a valid date.
          if (!value.startsWith("0")) go({ at: value ? `${value}T23:59:59Z` : undefined });
        }}
      />
    </Section>
  );
}

export function Filter({ datasets }: { datasets: Node[] }) {
  return (
    <Flyout label="Filter" icon={<FiFilter />} width="auto">
      <Grid templateColumns="auto auto" gap={5} whiteSpace="nowrap">
        <Stack gap={3}>
          <Hops side="up" title="Hops upstream" />
          <Hops side="down" title="Hops downstream" />
          <PastDate />
        </Stack>
        <Kinds datasets={datasets} />
      </Grid>
    </Flyout>
  );
}
