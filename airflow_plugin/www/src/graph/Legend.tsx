import { Center, Grid, HStack, Stack } from "@chakra-ui/react";
import type { ReactNode } from "react";
import { FiInfo } from "react-icons/fi";
import { Flyout } from "../parts/Flyout";
import { kindOf } from "../parts/kinds";
import { Section } from "../parts/Section";
import { STATES, StateDot } from "../parts/State";
import { spoken } from "../parts/words";
import { CodeMark, DriftMark, GapMark, PersonalMark } from "./Marks";
import { type Dataset, typesOf } from "./model";
import { MEANINGS } from "./WireDetail";

function Entry({ label, wide, children }: { label: string; wide?: boolean; children: ReactNode }) {
  return (
    <HStack>
      <Center aria-hidden width={wide ? 11 : 4} flexShrink={0}>
        {children}
      </Center>
      {label}
    </HStack>
  );
}

const swatch = (role?: string, type?: string) => (
  <div className="lineal-card" data-role={role} data-type={type} style={{ width: 30, height: 16 }} />
);

const line = (kind: string) => (
  <svg width={30} height={8} aria-hidden="true" data-tone="lit">
    <path className="lineal-wire" data-kind={kind} d="M0,4 H30" />
  </svg>
);

export function Legend({ datasets }: { datasets: Dataset[] }) {
  return (
    <Flyout label="Legend" icon={<FiInfo />} width="auto">
      <Grid templateColumns="repeat(3, auto)" gap={6} fontSize="xs" whiteSpace="nowrap">
        <Section title="Datasets">
          <Entry wide label="Written by this Dag">
            {swatch("written")}
          </Entry>
          <Entry wide label="Read by this Dag">
            {swatch("read")}
          </Entry>
          <Entry wide label="Further up or downstream">
            {swatch()}
          </Entry>
          <Entry wide label="Columns added">
            <DriftMark count={1} breaking={false} />
          </Entry>
          <Entry wide label="Removed, renamed or retyped">
            <DriftMark count={1} breaking />
          </Entry>
          <Entry wide label="Incomplete lineage">
            <GapMark reason="" />
          </Entry>
          <Entry wide label="Read from code, not yet run">
            <CodeMark />
          </Entry>
          <Entry wide label="Personal data (? if uncertain)">
            <PersonalMark tags={[]} masked={false} possible={false} />
          </Entry>
          <Entry wide label="Masked personal data">
            <PersonalMark tags={[]} masked possible={false} />
          </Entry>
          <Entry wide label="Manual step">
            {swatch(undefined, "manual")}
          </Entry>
          <Entry wide label="In a Dag that you may not read">
            {swatch(undefined, "restricted")}
          </Entry>
          <Entry wide label="Show the next hop">
            <span className="lineal-mark">+2</span>
          </Entry>
        </Section>
        <Stack gap={3}>
          <Section title="A column's path">
            {(["direct", "indirect", "table"] as const).map((kind) => (
              <Entry key={kind} wide label={MEANINGS[kind]}>
                {line(kind)}
              </Entry>
            ))}
          </Section>
          <Section title="Last run">
            {[...STATES.keys()].map((state) => (
              <Entry key={state} wide label={spoken(state)}>
                <StateDot state={state} />
              </Entry>
            ))}
          </Section>
        </Stack>
        <Section title="Kinds in this graph">
          {typesOf(datasets).map((type) => {
            const kind = kindOf(type);
            return (
              <Entry key={type} label={kind.label}>
                <kind.icon />
              </Entry>
            );
          })}
        </Section>
      </Grid>
    </Flyout>
  );
}
