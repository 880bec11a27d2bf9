import { Badge, HStack, Stack } from "@chakra-ui/react";
import { FiDatabase, FiHash, FiHelpCircle, FiLogIn, FiLogOut, FiShield } from "react-icons/fi";
import { Dotted } from "../parts/Dotted";
import { groupBy } from "../parts/groupBy";
import { Listing } from "../parts/Listing";
import { DatasetLink, PageLink } from "../parts/links";
import { Named } from "../parts/Named";
import { Loaded, Notice } from "../parts/Notice";
import { Owners } from "../parts/Owners";
import { Paged } from "../parts/Paged";
import { Remark } from "../parts/Remark";
import { type Result, useQuestion } from "../parts/useQuestion";
import { counted } from "../parts/words";
import { graphOf } from "./place";
import { Topic } from "./Topic";

type Exposure = Result<"Exposure">;

const STAGES = {
  enters: (
    <Badge colorPalette="blue">
      <FiLogIn /> Enters
    </Badge>
  ),
  lives: (
    <Badge colorPalette="gray">
      <FiDatabase /> Stays inside
    </Badge>
  ),
  leaves: (
    <Badge colorPalette="orange">
      <FiLogOut /> Leaves a system
    </Badge>
  ),
};

function Caveats({ masked, possible }: { masked: boolean; possible: boolean }) {
  return (
    <>
      {masked && (
        <Badge colorPalette="gray" variant="outline">
          <FiHash /> Hashed
        </Badge>
      )}
      {possible && (
        <Badge colorPalette="gray" variant="outline">
          <FiHelpCircle /> Possibly
        </Badge>
      )}
    </>
  );
}

/** Everywhere that the data of one tagged column goes. */
function Journey({ origin, exposures }: { origin: string; exposures: Exposure[] }) {
  const steps = [...exposures].sort((a, b) => a.via.length - b.via.length);
  const start = steps.find(({ via }) => !via.length);

  return (
    <Topic
      title={origin}
      advice={`${start ? `Tagged ${start.tags.join(", ")}, and found` : "Found"} in ${counted(steps.length, "place")}.`}
      aside={
        start && (
          <PageLink to={graphOf(start.dataset_id, start.column_name ? start.id : undefined)}>
            Show on graph
          </PageLink>
        )
      }
    >
      <Listing
        label={origin}
        rows={steps}
        columns={[
          [
            "Where",
            (step) => (
              <Stack gap={0} title={[...step.via, step.column].join(" → ")}>
                <Named id={step.dataset_id} type={step.dataset_type}>
                  {step.column}
                </Named>
                {step.reason && <Remark>{step.reason}</Remark>}
              </Stack>
            ),
            "42%",
          ],
          [
            "Stage",
            (step) => (
              <HStack wrap="wrap" gap={1}>
                {STAGES[step.stage]}
                <Caveats {...step} />
              </HStack>
            ),
          ],
          ["Written by", ({ jobs }) => <Dotted name={jobs.join(", ")} />, "22%"],
          ["Owner", ({ owners }) => <Owners owners={owners} />, "14%"],
        ]}
      />
    </Topic>
  );
}

const columnLink = ({ dataset_id, column }: { dataset_id: string; column: string }) => (
  <DatasetLink id={dataset_id}>
    <Dotted name={column} />
  </DatasetLink>
);

function Report({
  report: { exposures, readings, declassified, suggestions },
}: {
  report: Result<"PrivacyReport">;
}) {
  return (
    <>
      {!exposures.length && (
        <Notice icon={FiShield} title="No column is tagged as personal data">
          Tag a source column <code>pii</code>, in dbt or in a declaration file, and Lineal follows it from
          there.
        </Notice>
      )}
      <Paged items={[...groupBy(exposures, ({ via, column }) => via[0] ?? column)]} first={5}>
        {([origin, steps]) => <Journey key={origin} origin={origin} exposures={steps} />}
      </Paged>
      {readings.length > 0 && (
        <Topic
          title="Read, with no known output"
          advice="Give these tasks outlets to follow the data further."
        >
          <Listing
            label="Readers"
            rows={readings}
            columns={[
              ["Job", ({ job }) => job],
              [
                "Reads",
                (reading) => (
                  <>
                    {reading.column} <Caveats {...reading} />
                  </>
                ),
              ],
              ["Owner", ({ owners }) => <Owners owners={owners} />],
            ]}
          />
        </Topic>
      )}
      {declassified.length > 0 && (
        <Topic title="Declared no longer personal">
          <Listing
            label="Declassified"
            rows={declassified}
            columns={[
              ["Column", columnLink, "42%"],
              ["Reason", ({ reason }) => reason],
              ["By", ({ by }) => by],
            ]}
          />
        </Topic>
      )}
      {suggestions.length > 0 && (
        <Topic title="Untagged, but looks personal" advice="These are not followed until you tag them.">
          <Listing
            label="Suggestions"
            rows={suggestions}
            columns={[
              ["Column", columnLink, "42%"],
              ["Looks like", ({ looks_like }) => looks_like],
              ["Suggested tag", ({ tag }) => tag],
            ]}
          />
        </Topic>
      )}
    </>
  );
}

export function Privacy() {
  return <Loaded query={useQuestion("privacy", {})}>{(report) => <Report report={report} />}</Loaded>;
}
