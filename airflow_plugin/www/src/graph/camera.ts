import { useReactFlow, type Viewport } from "@xyflow/react";
import { useCallback, useLayoutEffect, useRef } from "react";
import { groupBy } from "../parts/groupBy";
import type { Size } from "../parts/useSize";
import { type Box, boundsOf } from "./layout";
import type { PlacedCard } from "./scene";

/** Below this zoom, names cannot be read: a large graph opens on a part of itself instead. */
const READABLE = 0.64;
const PART = 0.72;
const LARGEST = 1.15;
/** The status bar and the buttons float above and below. */
const MARGIN = { x: 20, y: 40 };

const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value));
const middle = (box: Box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

/** Shows all of `whole` if that can be read, or else the part of it around `centre`. */
export function framing(whole: Box, centre: Box, screen: Size, smallest = READABLE): Viewport {
  const fitting = Math.min(
    (screen.width - 2 * MARGIN.x) / whole.width,
    (screen.height - 2 * MARGIN.y) / whole.height,
  );
  const zoom = fitting < smallest ? PART : Math.min(fitting, LARGEST);
  const offset = (axis: "x" | "y", extent: "width" | "height") => {
    const margin = MARGIN[axis];
    const spare = screen[extent] - whole[extent] * zoom;
    const origin = -whole[axis] * zoom;
    if (spare >= 2 * margin) return origin + spare / 2;
    return clamp(screen[extent] / 2 - middle(centre)[axis] * zoom, origin + spare - margin, origin + margin);
  };
  return { x: offset("x", "width"), y: offset("y", "height"), zoom };
}

/** The smallest pan that brings `box` on screen. */
export function revealing(box: Box, { x, y, zoom }: Viewport, screen: Size): Viewport {
  return {
    x: clamp(x, MARGIN.x - box.x * zoom, screen.width - MARGIN.x - (box.x + box.width) * zoom),
    y: clamp(y, MARGIN.y - box.y * zoom, screen.height - MARGIN.y - (box.y + box.height) * zoom),
    zoom,
  };
}

function nearest(cards: PlacedCard[], point: { x: number; y: number }) {
  const distance = ({ box }: PlacedCard) => Math.hypot(middle(box).x - point.x, middle(box).y - point.y);
  return cards.toSorted((a, b) => distance(a) - distance(b))[0];
}

const aim = ({ x, y, zoom }: Viewport, screen: Size) => ({
  x: (screen.width / 2 - x) / zoom,
  y: (screen.height / 2 - y) / zoom,
});

/** Of the cards that a change has added or opened, the one nearest the middle of the screen. */
function newcomer(before: PlacedCard[], after: PlacedCard[], viewport: Viewport, screen: Size) {
  const rows = new Map(before.map(({ card, rows }) => [card.id, rows.length]));
  return nearest(
    after.filter((placed) => placed.rows.length > (rows.get(placed.card.id) ?? -1)),
    aim(viewport, screen),
  );
}

/** After a new layout, keeps in place the cards that opened or closed, or else most cards. */
function holding(before: PlacedCard[], after: PlacedCard[], { x, y, zoom }: Viewport): Viewport {
  const now = new Map(after.map((placed) => [placed.card.id, placed]));
  const kept = before.filter(({ card }) => now.has(card.id));
  const resized = kept.filter(({ card, rows }) => now.get(card.id)?.rows.length !== rows.length);
  const commonestShift = (axis: "x" | "y") => {
    const shifts = (resized.length ? resized : kept).map(
      ({ card, box }) => box[axis] - (now.get(card.id) as PlacedCard).box[axis],
    );
    return [...groupBy(shifts, Math.round).values()].sort((a, b) => b.length - a.length)[0]?.[0] ?? 0;
  };
  return { x: x + commonestShift("x") * zoom, y: y + commonestShift("y") * zoom, zoom };
}

function opening(cards: PlacedCard[], centreId: string | undefined, screen: Size) {
  const path = cards.filter(({ onPath }) => onPath);
  const lit = path.length ? path : cards;
  const own = lit.filter(({ card }) => "dataset" in card && card.dataset.side === "start");
  const main = own.length ? own : lit;
  const mainBounds = boundsOf(main.map(({ box }) => box));
  // The middle of a sparse graph may be empty, so a real card is aimed at.
  const centre = cards.find(({ card }) => card.id === centreId) ?? nearest(main, middle(mainBounds));
  return framing(boundsOf(lit.map(({ box }) => box)), centre?.box ?? mainBounds, screen);
}

type Shot = {
  cards: PlacedCard[];
  screen: Size;
  /** Names what is shown. When it changes the graph is framed anew; otherwise the camera moves little. */
  subject: string;
  centre?: string;
};

/** Returns a callback for when the user moves the camera, after which resizing leaves it alone. */
export function useCamera({ cards, screen, subject, centre }: Shot) {
  const flow = useReactFlow();
  const previous = useRef<Shot>(undefined);
  const steered = useRef(false);

  useLayoutEffect(() => {
    if (!flow.viewportInitialized || !cards.length) return;
    const before = previous.current;
    previous.current = { cards, screen, subject, centre };
    const duration = before && !matchMedia("(prefers-reduced-motion: reduce)").matches ? 200 : 0;
    const move = (to: Viewport) => flow.setViewport(to, { duration, interpolate: "linear" });
    if (before?.subject !== subject || (before.screen !== screen && !steered.current)) {
      steered.current = false;
      move(opening(cards, centre, screen));
      return;
    }
    const now = flow.getViewport();
    const held = holding(before.cards, cards, now);
    if (held.x !== now.x || held.y !== now.y) flow.setViewport(held);
    const chosen = cards.find(({ card }) => card.id === centre);
    const isChosenAnew = chosen && (before.centre !== centre || before.screen !== screen);
    const wanted = isChosenAnew ? chosen : newcomer(before.cards, cards, held, screen);
    if (wanted) move(revealing(wanted.box, held, screen));
  }, [flow, cards, screen, subject, centre]);

  return useCallback(() => {
    steered.current = true;
  }, []);
}
