import { Badge, Grid, HStack, Stack, Text } from "@chakra-ui/react";
import { Chart } from "../parts/Chart";
import { Choice } from "../parts/Choice";
import { Fold } from "../parts/Fold";
import { Listing } from "../parts/Listing";
import { PageLink } from "../parts/links";
import { Named } from "../parts/Named";
import { Loaded, Notice } from "../parts/Notice";
import { Owners } from "../parts/Owners";
import { Prose } from "../parts/Prose";
import { Remark } from "../parts/Remark";
import { useChoice, useParam } from "../parts/useParam";
import { type Result, useQuestion } from "../parts/useQuestion";
import { counted } from "../parts/words";
import { place } from "./place";
import { Shares } from "./Shares";
import { Topic } from "./Topic";

type Report = Result<"Coverage">;
type Item = Result<"Listed"> & Partial<Result<"Gap"> & Result<"ManualStep">>;

function Finding({ item: { missing = [], reason, review_by, overdue } }: { item: Item }) {
  return (
    <HStack wrap="wrap" gap={1}>
      {missing
        .filter((lack) => lack !== "owner")
        .map((lack) => (
          <Badge key={lack} colorPalette="amber">
            No {lack}
          </Badge>
        ))}
      {review_by && (
        <Badge colorPalette={overdue ? "amber" : "gray"}>
          {overdue ? "Was due" : "Review by"} {review_by}
        </Badge>
      )}
      {reason && missing.join() !== "owner" && (
        <span>
          <Prose text={reason} />
        </span>
      )}
    </HStack>
  );
}

function Items({ label, items }: { label: string; items: Item[] }) {
  return (
    <Listing
      label={label}
      rows={items}
      columns={[
        [
          "Asset",
          ({ id, type, name }) => (
            <Named id={id} type={type}>
              {name}
            </Named>
          ),
          "50%",
        ],
        [
          "Owner",
          ({ owners, missing }) =>
            missing?.includes("owner") ? (
              <Badge colorPalette="amber">No owner</Badge>
            ) : (
              <Owners owners={owners} />
            ),
          "16%",
        ],
        ["Detail", (item) => <Finding item={item} />],
      ]}
    />
  );
}

const LACKS = ["any", "lineage", "owner", "review"] as const;

function Gaps({ gaps }: { gaps: Report["gaps"] }) {
  const [lack, setLack] = useChoice("lack", LACKS);
  const lacking = (what: typeof lack) =>
    gaps.filter(({ missing }) => what === "any" || missing.includes(what));
  const options = LACKS.map((what): [string, string] => [
    what,
    `${what === "any" ? "All" : `No ${what}`} (${lacking(what).length})`,
  ]);
  const title = "Without lineage or an owner";
  if (!gaps.length) return <Topic title={title}>Nothing is missing.</Topic>;
  return (
    <Topic
      title={title}
      advice="Name owners in dbt, on the task or in a declaration file. Give silent tasks inlets and outlets."
      aside={<Choice label="Lacking" value={lack} options={options} onChange={setLack} />}
    >
      <Items label="Gaps" items={lacking(lack)} />
    </Topic>
  );
}

function Trend({ days }: { days: Report["trend"] }) {
  const points = days.map(({ day, percent }) => ({ at: day, value: percent, hint: `${day}: ${percent}%` }));
  return (
    <Stack gap={0}>
      <Chart label={`Coverage since ${days[0]?.day}`} top={100} points={points} />
      <HStack justify="space-between">
        <Remark>{points[0]?.hint}</Remark>
        <Remark>{points.at(-1)?.hint}</Remark>
      </HStack>
    </Stack>
  );
}

function Total({ report: { percent, covered, total, trend }, scope }: { report: Report; scope: string }) {
  return (
    <Topic
      title={scope ? `Coverage of ${scope}` : "Coverage"}
      aside={scope && <PageLink to={place({ page: "coverage" })}>Show all</PageLink>}
    >
      <Text fontSize="4xl" lineHeight="short" fontWeight="semibold">
        {percent}%
      </Text>
      <Text color="fg.muted">
        Lineage and an owner are known for {covered.toLocaleString("en")} of {counted(total, "asset")}.
      </Text>
      {trend.length > 1 && <Trend days={trend} />}
    </Topic>
  );
}

function Findings({ report, scope }: { report: Report; scope: string }) {
  if (!report.total && !scope) {
    return (
      <Notice title="No lineage is recorded yet">Trigger a Dag, and its assets are counted here.</Notice>
    );
  }
  const others = Object.entries({
    "Columns that could not be traced": report.unresolved_columns,
    "Final tables with no registered consumer": report.unconsumed,
    "Assets with no input and no consumer": report.orphans,
    "Manual steps": report.manual_steps,
  }).filter(([, items]) => items.length);
  return (
    <>
      <Grid templateColumns="repeat(auto-fit, minmax(18rem, 1fr))" columnGap={10} rowGap={4}>
        <Total report={report} scope={scope} />
        <Shares title="By Dag" filter="dag" shares={report.by_dag} />
        <Shares title="By owner" filter="owner" shares={report.by_owner} />
      </Grid>
      <Gaps gaps={report.gaps} />
      {others.length > 0 && (
        <Topic title="Also worth a look">
          <Stack>
            {others.map(([label, items]) => (
              <Fold key={label} label={`${label} (${items.length.toLocaleString("en")})`}>
                <Items label={label} items={items} />
              </Fold>
            ))}
          </Stack>
        </Topic>
      )}
    </>
  );
}

export function Coverage() {
  const [dag] = useParam("dag");
  const [owner] = useParam("owner");
  return (
    <Loaded query={useQuestion("coverage", { dag, owner })}>
      {(report) => <Findings report={report} scope={[dag, owner].filter(Boolean).join(" and ")} />}
    </Loaded>
  );
}
