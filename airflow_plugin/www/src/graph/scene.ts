/** Turns lineage, and what the user has opened and chosen, into boxes and wires. */
import { useMemo } from "react";
import type { DatasetDetail, Edge } from "../api/types";
import { type Folded, fold } from "./fold";
import { arrange, type Box, HEADER_HEIGHT, type Placement, place, ROW_HEIGHT } from "./layout";
import { type Card, type ColumnPath, type Lineage, linkId, withPath } from "./model";
import { route } from "./route";

const MOST_ROWS = 10;

/** A column in a card. The one without an id stands for the columns that are not listed. */
export type Row = { id?: string; label: string; lit: boolean };
export type PlacedCard = { card: Card; box: Box; rows: Row[]; dimmed: boolean };
export type Wire = { id: string; path: string; edges: Edge[]; tone: "plain" | "near" | "lit" | "dimmed" };
export type Scene = { cards: PlacedCard[]; wires: Wire[] };

function rowsOf(id: string, opened: DatasetDetail | undefined, path: ColumnPath | undefined): Row[] {
  const onPath = path?.columns.get(id) ?? [];
  const lit = new Set(onPath.map((column) => column.id));
  const all = opened?.columns.map(({ id, name }) => ({ id, label: name })) ?? onPath;
  const rows = all.map(({ id, label }) => ({ id, label, lit: lit.has(id) }));
  if (opened && !rows.length) return [{ label: "No columns known", lit: false }];
  if (rows.length <= MOST_ROWS) return rows;
  const kept = new Set(rows.toSorted((a, b) => Number(b.lit) - Number(a.lit)).slice(0, MOST_ROWS - 1));
  const rest = {
    label: `${rows.length - kept.size} more…`,
    lit: rows.some((row) => row.lit && !kept.has(row)),
  };
  return [...rows.filter((row) => kept.has(row)), rest];
}

let ruler: CanvasRenderingContext2D | null | undefined;

function widthOf(card: Card) {
  ruler ??= document.createElement("canvas").getContext("2d");
  if (!ruler || !("dataset" in card)) return 128;
  ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;
  return Math.min(260, Math.max(128, Math.ceil(ruler.measureText(card.dataset.label).width) + 42));
}

function wiresOf(
  folded: Folded,
  cards: PlacedCard[],
  { lanes }: Placement,
  path?: ColumnPath,
  selected?: string,
) {
  const placed = new Map(cards.map((each) => [each.card.id, each]));
  const port = (cardId: string, columnId?: string) => {
    const { box, rows } = placed.get(cardId) as PlacedCard;
    const at = columnId ? rows.findIndex((row) => row.id === columnId) : -1;
    return { box, y: box.y + (at < 0 ? HEADER_HEIGHT / 2 : HEADER_HEIGHT + (at + 0.5) * ROW_HEIGHT) };
  };
  const cardOfStep = (id: string) => folded.cardOf(path?.datasetOf(id) ?? id);
  const steps = Map.groupBy(path?.trace.edges ?? [], (edge) =>
    linkId(cardOfStep(edge.source_id), cardOfStep(edge.target_id)),
  );

  const wires = folded.links.flatMap(({ id, source, target, edges }): Wire[] => {
    const draw = (edge?: Edge) =>
      route(port(source, edge?.source_id), lanes.get(id) ?? [], port(target, edge?.target_id));
    const litSteps = steps.get(id);
    if (!litSteps) {
      const tone = path ? "dimmed" : source === selected || target === selected ? "near" : "plain";
      return [{ id, path: draw(), edges, tone }];
    }
    return [...Map.groupBy(litSteps, draw)].map(([line, same]) => {
      const [{ source_id, target_id }] = same as [Edge];
      return { id: `${linkId(source_id, target_id)}~path`, path: line, edges: same, tone: "lit" };
    });
  });
  const onTop = (wire: Wire) => Number(wire.tone === "lit" || wire.tone === "near");
  return wires.sort((a, b) => onTop(a) - onTop(b));
}

type Choices = { path?: ColumnPath; opened: DatasetDetail[]; selected?: string; more: string[] };

export function useScene(lineage: Lineage, { path, opened, selected, more }: Choices): Scene {
  const folded = useMemo(() => {
    const start = path?.trace.nodes.find((node) => node.side === "start")?.dataset_id;
    const pinned = new Set(
      [selected, start, ...opened.map(({ id }) => id)].filter((id) => typeof id === "string"),
    );
    return fold(withPath(lineage, path), { pinned, lit: path?.columns ?? new Set(), more });
  }, [lineage, path, opened, selected, more]);

  // As text, so that the costly step runs only when the shape really differs.
  const shape = JSON.stringify({
    cards: folded.cards.map(({ id }) => id),
    links: folded.links.map(({ id, source, target }) => [id, source, target]),
  });
  const arrangement = useMemo(() => arrange(JSON.parse(shape)), [shape]);

  return useMemo(() => {
    const litCards = new Set([...(path?.columns.keys() ?? [])].map(folded.cardOf));
    const contents = folded.cards.map((card) => ({
      card,
      rows: rowsOf(
        card.id,
        opened.find(({ id }) => id === card.id),
        path,
      ),
      dimmed: Boolean(path) && !litCards.has(card.id),
    }));
    const sizes = new Map(
      contents.map(({ card, rows }) => [card.id, { width: widthOf(card), rows: rows.length }]),
    );
    const placement = place(arrangement, (id) => sizes.get(id) ?? { width: 0, rows: 0 });
    const cards = contents
      .map((content) => ({ ...content, box: placement.boxes.get(content.card.id) as Box }))
      // Tab follows this order: down each layer, from left to right.
      .sort((a, b) => a.box.x - b.box.x || a.box.y - b.box.y);
    return { cards, wires: wiresOf(folded, cards, placement, path, selected) };
  }, [folded, arrangement, path, opened, selected]);
}
