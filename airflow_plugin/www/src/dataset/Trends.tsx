import { HStack, Icon, Stack, Text } from "@chakra-ui/react";
import { FiActivity, FiAlertTriangle, FiCode, FiX } from "react-icons/fi";
import type { DatasetDetail } from "../api/types";
import { Commit } from "../drift/Origin";
import { Chart } from "../parts/Chart";
import { Fold } from "../parts/Fold";
import { Loaded } from "../parts/Notice";
import { Paged } from "../parts/Paged";
import { Remark } from "../parts/Remark";
import { Section } from "../parts/Section";
import { Time } from "../parts/Time";
import { type Result, useQuestion } from "../parts/useQuestion";
import { duration, sentence } from "../parts/words";

type Signals = Result<"Signals">;

const number = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 2 });

const METRICS: Record<Result<"Series">["metric"], [string, (value: number) => string]> = {
  rows_written: ["Rows written", number],
  row_count: ["Rows", number],
  age: ["Age of the newest row", duration],
  duration: ["Duration", duration],
  tests_failed: ["Failed tests", number],
  null_share: ["Nulls", (share) => `${number(100 * share)}%`],
  distinct: ["Distinct values", number],
  p10: ["10th percentile", number],
  median: ["Median", number],
  p90: ["90th percentile", number],
};

const MARKS = { code: FiCode, drift: FiActivity, failed_run: FiX, failed_test: FiAlertTriangle };

type Props = { series: Result<"Series">; marks: Signals["marks"]; span: string[] };

function Trend({ series: { metric, column, points }, marks, span }: Props) {
  const [name, show] = METRICS[metric];
  const title = column ? `${name} of ${column}` : name;
  const latest = show(points.at(-1)?.value ?? 0);
  return (
    <Stack gap={0}>
      <HStack justify="space-between" fontSize="xs">
        <Text truncate>{title}</Text>
        <Text fontWeight="semibold" flexShrink={0}>
          {latest}
        </Text>
      </HStack>
      <Chart
        label={`${title}, now ${latest}`}
        span={span}
        marks={marks.map(({ at, kind, text }) => ({ at, hint: text, icon: MARKS[kind] }))}
        points={points.map(({ at, value, usual }) => ({
          at,
          value,
          unusual: usual !== null,
          hint: show(value) + (usual === null ? "" : `, usually ${show(usual)}`),
        }))}
      />
    </Stack>
  );
}

function Charts({ signals: { series, marks } }: { signals: Signals }) {
  const moments = [...series.flatMap(({ points }) => points), ...marks].map(({ at }) => at);
  moments.sort((a, b) => Date.parse(a) - Date.parse(b));
  const [first, last] = [moments[0], moments.at(-1)];
  const charts = (chosen: Signals["series"]) => (
    <Stack gap={3}>
      <Paged items={chosen} first={10}>
        {(one) => (
          <Trend key={one.metric + one.column} series={one} marks={marks} span={[first ?? "", last ?? ""]} />
        )}
      </Paged>
    </Stack>
  );
  const ofColumns = series.filter(({ column }) => column);
  return (
    <Stack gap={3} fontSize="xs">
      {series.length > 0 && first && last ? (
        <Stack gap={0}>
          {charts(series.filter(({ column }) => !column))}
          <HStack justify="space-between" color="fg.muted">
            <Time at={first} />
            <Time at={last} />
          </HStack>
        </Stack>
      ) : (
        <Remark>
          Nothing was measured in the last four weeks. Rows and durations come from the runs that write a
          dataset, and freshness from <code>dbt source freshness</code>.
        </Remark>
      )}
      {ofColumns.length > 0 && <Fold label="Column profiles">{charts(ofColumns)}</Fold>}
      {marks.length > 0 && (
        <Section title="What happened">
          <Paged items={[...marks].reverse()} first={10}>
            {({ at, kind, text, commit }) => (
              <HStack key={at + text} align="start">
                <Icon as={MARKS[kind]} marginTop={0.5} />
                <Stack gap={0} overflowWrap="anywhere">
                  {sentence(text)}
                  <Remark>
                    <Time at={at} /> {commit && <Commit id={commit} />}
                  </Remark>
                </Stack>
              </HStack>
            )}
          </Paged>
        </Section>
      )}
    </Stack>
  );
}

export function Trends({ dataset: { id } }: { dataset: DatasetDetail }) {
  return <Loaded query={useQuestion("signals", { id })}>{(signals) => <Charts signals={signals} />}</Loaded>;
}
