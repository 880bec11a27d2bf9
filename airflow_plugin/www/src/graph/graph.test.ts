import { describe, expect, test } from "vitest";
import type { Edge } from "../api/types";
import { framing, revealing } from "./camera";
import { grownBy, withoutKinds, withUnseen } from "./extent";
import { fold, UNFOLD_STEP, type Wishes } from "./fold";
import { type Arrangement, arrange, type Box, place, ROW_HEIGHT } from "./layout";
import { columnPath, type Dataset, type Lineage, withPath } from "./model";
import { route } from "./route";

const dataset = (id: string): Dataset => ({
  id,
  name: id,
  label: id.split(".").at(-1) ?? id,
  type: "table",
  hops: 1,
  side: "downstream",
  dataset_id: null,
  platform: null,
  gap: null,
});

function lineageOf(pairs: string[][]): Lineage {
  const edges = pairs.map(
    ([from = "", to = ""]): Edge => ({ from, to, source_id: from, target_id: to, kind: "direct", jobs: [] }),
  );
  return { nodes: [...new Set(pairs.flat())].map(dataset), edges, truncated: false };
}

const numbered = (count: number, prefix: string) => Array.from({ length: count }, (_, at) => prefix + at);
const fan = (count: number) => lineageOf(numbered(count, "reader").map((id) => ["hub", id]));
const folded = (lineage: Lineage, wishes: Partial<Wishes> = {}) =>
  fold(lineage, { pinned: new Set(), lit: new Set(), more: [], ...wishes });
const groups = ({ cards }: ReturnType<typeof fold>) => cards.filter((card) => "members" in card);

function laidOut(lineage: Lineage, rows: Record<string, number> = {}, before?: Arrangement) {
  const { cards, links } = folded(lineage);
  const arrangement = arrange(
    { cards: cards.map(({ id }) => id), links: links.map(({ id, source, target }) => [id, source, target]) },
    before,
  );
  const { boxes, lanes } = place(arrangement, (id) => ({ width: 120, rows: rows[id] ?? 0 }));
  return { box: (id: string) => boxes.get(id) as Box, boxes, lanes, arrangement };
}

const pairsOf = (text: string) => text.split(" ").map((pair) => [...pair]);

describe("extent", () => {
  test("a hop brings the neighbours that a card said it lacks", () => {
    const lineage = lineageOf(pairsOf("ab bb"));
    Object.assign(lineage.nodes[1] ?? {}, { inputs: 1, outputs: 2 });
    expect(withUnseen(lineage).nodes[1]).toMatchObject({ unseenUp: 0, unseenDown: 2 });
    const grown = withUnseen(grownBy(lineage, [lineageOf(pairsOf("bc bd bb"))]));
    expect(grown.nodes.map(({ id, unseenDown }) => unseenDown ?? id)).toEqual([..."abcd"]);
  });

  test("data still flows through a hidden kind", () => {
    const lineage = lineageOf(pairsOf("av vw wv wb vc"));
    for (const node of lineage.nodes) if ("vw".includes(node.id)) node.type = "view";
    const { nodes, edges } = withoutKinds(lineage, ["view"]);
    expect(nodes.map(({ id }) => id)).toEqual([..."abc"]);
    expect(edges.map(({ from, to }) => from + to).sort()).toEqual(["ab", "ac"]);
  });
});

describe("folding", () => {
  test("leaves a small fan alone", () => {
    expect(groups(folded(fan(9)))).toEqual([]);
  });

  test("counts every dataset of a wide fan once", () => {
    const result = folded(fan(1000));
    expect(result.cards).toHaveLength(8);
    expect(groups(result).map(({ members }) => members.length)).toEqual([994]);
    expect(result.links.flatMap(({ edges }) => edges)).toHaveLength(1000);
  });

  test("shows what is chosen, lit or in trouble", () => {
    const lineage = fan(100);
    Object.assign(lineage.nodes.at(-1) ?? {}, { drift: 1 });
    const { cardOf } = folded(lineage, { pinned: new Set(["reader97"]), lit: new Set(["reader98"]) });
    for (const id of ["reader97", "reader98", "reader99"]) expect(cardOf(id)).toBe(id);
  });

  test("unfolds a step at a time, to the end", () => {
    const more: string[] = [];
    for (let left = 54; left > 1; left -= UNFOLD_STEP) {
      const [group] = groups(folded(fan(60), { more }));
      expect(group?.members).toHaveLength(left);
      more.push(group?.id ?? "");
    }
    expect(folded(fan(60), { more }).cards).toHaveLength(61);
  });

  test("bounds a wide graph that has no hub", () => {
    expect(folded(lineageOf(numbered(500, "a").map((id) => [id, `${id}.copy`]))).cards).toHaveLength(34);
  });

  test("makes no cycle of readers that also feed each other", () => {
    const pairs = numbered(30, "r").flatMap((id) => [
      ["hub", id],
      ["hub", `${id}.last`],
      [id, `${id}.mid`],
      [`${id}.mid`, `${id}.last`],
    ]);
    const { box } = laidOut(lineageOf(pairs));
    for (const { source, target } of folded(lineageOf(pairs)).links)
      expect(box(source).x).toBeLessThan(box(target).x);
  });
});

describe("layout", () => {
  test("opening a card moves only those below it", () => {
    const [closed, open] = [laidOut(fan(3)), laidOut(fan(3), { reader1: 4 })];
    for (const id of ["hub", ...numbered(3, "reader")]) {
      const isBelow = id !== "hub" && closed.box(id).y > closed.box("reader1").y;
      expect(open.box(id).y - closed.box(id).y).toBe(isBelow ? 4 * ROW_HEIGHT : 0);
    }
  });

  test("growing on both sides moves no card against another, and overlaps none", () => {
    const before = laidOut(lineageOf(pairsOf("ac bc cd ad")));
    const { box, boxes } = laidOut(lineageOf(pairsOf("ac bc cd ad ea fa cg gh")), {}, before.arrangement);
    const shifts = [..."abcd"].map((id) =>
      [box(id).x - before.box(id).x, box(id).y - before.box(id).y].join(),
    );
    expect(new Set(shifts).size).toBe(1);
    for (const [id, { x, y }] of boxes) {
      const touching = [...boxes].filter(
        ([, other]) => other.x === x && Math.abs(other.y - y) < other.height,
      );
      expect(touching.map(([other]) => other)).toEqual([id]);
    }
  });

  test("a long edge passes beside an open card", () => {
    const { box, lanes } = laidOut(
      lineageOf([
        ["a", "b"],
        ["b", "c"],
        ["a", "c"],
      ]),
      { b: 10 },
    );
    const [lane] = lanes.get("a~c") as [Box];
    expect(lane.x).toBe(box("b").x);
    expect(lane.y < box("b").y || lane.y > box("b").y + box("b").height).toBe(true);
  });

  test("cycles and self-reading models end at their target's left side", () => {
    const pairs = [
      ["a", "b"],
      ["b", "c"],
      ["c", "a"],
      ["b", "b"],
    ] as [string, string][];
    const { box, lanes } = laidOut(lineageOf(pairs));
    for (const [from, to] of pairs) {
      const path = route({ box: box(from), y: 5 }, lanes.get(`${from}~${to}`) ?? [], { box: box(to), y: 7 });
      expect(path).not.toMatch(/NaN|undefined/);
      expect(path.endsWith(`L${box(to).x - 1},7`)).toBe(true);
    }
  });
});

test("a column's path adds the datasets that the graph lacks", () => {
  const trace = lineageOf([["db.b.x", "db.c.y"]]);
  const nodes = trace.nodes.map((node) => ({ ...node, dataset_id: node.id.slice(0, -2) }));
  const lineage = withPath(lineageOf([["db.a", "db.b"]]), columnPath({ ...trace, nodes }));
  expect(lineage.nodes.map(({ name, label }) => `${name} ${label}`)).toEqual(["db.a a", "db.b b", "db.c c"]);
  expect(folded(lineage).links.map(({ id }) => id)).toEqual(["db.a~db.b", "db.b~db.c"]);
});

describe("the camera", () => {
  const screen = { width: 900, height: 400 };
  const card = { x: 5000, y: 5000, width: 120, height: 44 };

  test("opens a large graph on its centre, at a size that can be read", () => {
    const { x, zoom } = framing({ x: 0, y: 0, width: 9000, height: 9000 }, card, screen);
    expect(zoom).toBeGreaterThan(0.7);
    expect(x + 5060 * zoom).toBeCloseTo(450);
  });

  test("stays still for a card that is on screen", () => {
    const viewport = { x: -4900, y: -4900, zoom: 1 };
    expect(revealing(card, viewport, screen)).toEqual(viewport);
  });
});
