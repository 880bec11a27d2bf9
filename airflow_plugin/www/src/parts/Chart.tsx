import { chakra } from "@chakra-ui/react";
import type { IconType } from "react-icons";
import { groupBy } from "./groupBy";

type Moment = { at: string; hint: string };
export type ChartPoint = Moment & { value: number; unusual?: boolean };
export type ChartMark = Moment & { icon: IconType };
type Props = { label: string; points: ChartPoint[]; marks?: ChartMark[]; span?: string[]; top?: number };

const [HEIGHT, CEILING, FLOOR] = [64, 18, 59];
const MOST_DOTS = 40;
/** In percent of the width. */
const MARK_SPACING = 8;
const colour = (name: string) => `var(--chakra-colors-${name})`;

/** Marks that are close in time stand side by side, one of each shape. */
function Marks({ marks, x }: { marks: ChartMark[]; x: (at: string) => number }) {
  const left = x(marks[0]?.at ?? "");
  const step = left > 50 ? -13 : 13;
  return (
    <svg x={`${left}%`} overflow="visible" color={colour("fg-muted")}>
      <title>{marks.map(({ hint }) => hint).join("\n")}</title>
      <line y1={14} y2={FLOOR} stroke="currentColor" strokeDasharray="2 3" />
      {[...new Set(marks.map(({ icon }) => icon))].map((Shape, at) => (
        <Shape key={Shape.name} x={at * step - 6} y={1} size={12} pointerEvents="bounding-box" />
      ))}
    </svg>
  );
}

/** A line over time, from zero. Charts that are given the same `span` of moments line up. */
export function Chart({ label, points, marks = [], span = points.map(({ at }) => at), top = 0 }: Props) {
  const times = span.map(Date.parse).sort((a, b) => a - b);
  const [start = 0, end = 0] = [times[0], times.at(-1)];
  const low = points.reduce((least, { value }) => Math.min(least, value), 0);
  const high = points.reduce((most, { value }) => Math.max(most, value), top);
  const x = (at: string) => (end > start ? 3 + (94 * (Date.parse(at) - start)) / (end - start) : 50);
  const y = (value: number) => FLOOR - ((FLOOR - CEILING) * (value - low)) / (high - low || 1);
  const line = points.map(({ at, value }) => `${x(at)},${y(value)}`).join(" ");
  const [left, right] = [points[0], points.at(-1)].map((point) => (point ? x(point.at) : 0));
  return (
    <chakra.svg role="img" aria-label={label} width="100%" height={`${HEIGHT}px`} flexShrink={0}>
      <line x2="100%" y1={y(0)} y2={y(0)} stroke={colour("border-emphasized")} />
      {[...groupBy(marks, ({ at }) => Math.round(x(at) / MARK_SPACING))].map(([slot, close]) => (
        <Marks key={slot} marks={close} x={x} />
      ))}
      {/* Only the line is stretched to the width, so that dots and marks keep their shape. */}
      <svg viewBox={`0 0 100 ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
        <polygon points={`${left},${y(0)} ${line} ${right},${y(0)}`} fill={colour("fg-info")} opacity={0.1} />
        <polyline
          points={line}
          fill="none"
          stroke={colour("fg-info")}
          strokeWidth={1.5}
          vectorEffect="non-scaling-stroke"
        />
      </svg>
      {points
        .filter(({ unusual }) => unusual || points.length <= MOST_DOTS)
        .map(({ at, value, hint, unusual }) => (
          <circle
            key={at + hint}
            cx={`${x(at)}%`}
            cy={y(value)}
            r={unusual ? 4 : 2}
            strokeWidth={unusual ? 2 : 1}
            stroke={colour(unusual ? "fg-error" : "fg-info")}
            fill={colour(unusual ? "bg" : "fg-info")}
          >
            <title>{hint}</title>
          </circle>
        ))}
    </chakra.svg>
  );
}
