import type { Box } from "./layout";

/** A card, and the height at which an edge meets it. */
export type Port = { box: Box; y: number };

const ARROW = 5;
const TURN = 14;
const CLEARANCE = 8;

type Point = [x: number, y: number];

/** Level stretches, each given by its two ends, joined by curves. */
function weave(from: Point, stretches: [Point, Point][]) {
  let [x, y] = from;
  return stretches
    .map(([[startX, startY], end]) => {
      const middle = (x + startX) / 2;
      const piece = `C${middle},${y} ${middle},${startY} ${startX},${startY} L${end}`;
      [x, y] = end;
      return piece;
    })
    .join(" ");
}

const right = (box: Box) => box.x + box.width;
const below = (box: Box) => box.y + box.height + CLEARANCE;

/**
 * An SVG path from the right side of one card to the left side of another, through `lanes`.
 * An edge that leads back, in a cycle or to its own card, turns and passes beneath its ends.
 */
export function route(from: Port, lanes: Box[], to: Port): string {
  const start: Point = [right(from.box), from.y];
  const end: Point = [to.box.x - 1, to.y];
  const approach: Point = [end[0] - ARROW, to.y];
  if (to.box.x > from.box.x) {
    const crossings = lanes.map((lane): [Point, Point] => [
      [lane.x, lane.y],
      [right(lane), lane.y],
    ]);
    return `M${start} ${weave(start, [...crossings, [approach, end]])}`;
  }
  const [out, back] = [below(from.box), below(to.box)];
  const leave = `C${start[0] + TURN},${from.y} ${start[0] + TURN},${out} ${start[0]},${out} H${from.box.x}`;
  const stretches = [...lanes, { ...to.box, y: back }].map((lane): [Point, Point] => [
    [right(lane), lane.y],
    [lane.x, lane.y],
  ]);
  const across = to.box === from.box ? "" : weave([from.box.x, out], stretches);
  const turnX = approach[0] - TURN;
  return `M${start} ${leave} ${across} H${approach[0]} C${turnX},${back} ${turnX},${to.y} ${approach} L${end}`;
}
