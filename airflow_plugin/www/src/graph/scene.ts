/** Turns lineage, and what the user has opened and chosen, into boxes and wires. */

import { useCallback, useMemo, useRef } from "react";
import type { DatasetDetail, Edge } from "../api/types";
import { groupBy } from "../parts/groupBy";
import { useSame } from "../parts/useSame";
import { type Folded, fold } from "./fold";
import type { Shape } from "./layers";
import {
  type Arrangement,
  arrange,
  type Box,
  HEADER_HEIGHT,
  type Placement,
  place,
  ROW_HEIGHT,
} from "./layout";
import { type Card, type ColumnPath, type Lineage, type Link, linkId, startOf, withPath } from "./model";
import { route } from "./route";
import { cardRuler } from "./wording";

const MOST_ROWS = 10;

/** A column in a card. The one without an id stands for the columns that are not listed. */
export type Row = { id?: string; label: string; lit: boolean };
export type PlacedCard = { card: Card; box: Box; rows: Row[]; onPath: boolean };
export type Wire = Link & { path: string; onPath: boolean };
export type Scene = { cards: PlacedCard[]; wires: Wire[] };

const NO_ROWS: Row[] = [];

function rowsOf(id: string, opened: DatasetDetail | undefined, path: ColumnPath | undefined): Row[] {
  const onPath = path?.columns.get(id) ?? [];
  if (!opened && !onPath.length) return NO_ROWS;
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

function wiresOf(folded: Folded, cards: PlacedCard[], { lanes }: Placement, path?: ColumnPath) {
  const placed = new Map(cards.map((each) => [each.card.id, each]));
  const port = (cardId: string, columnId?: string) => {
    const { box, rows } = placed.get(cardId) as PlacedCard;
    const at = columnId ? rows.findIndex((row) => row.id === columnId) : -1;
    return { box, y: box.y + (at < 0 ? HEADER_HEIGHT / 2 : HEADER_HEIGHT + (at + 0.5) * ROW_HEIGHT) };
  };
  const cardOfStep = (id: string) => folded.cardOf(path?.datasetOf(id) ?? id);
  const steps = groupBy(path?.trace.edges ?? [], (edge) =>
    linkId(cardOfStep(edge.source_id), cardOfStep(edge.target_id)),
  );

  return folded.links.flatMap((link): Wire[] => {
    const ends = (edge?: Edge) =>
      [port(link.source, edge?.source_id), port(link.target, edge?.target_id)] as const;
    const draw = (edge?: Edge) => {
      const [from, to] = ends(edge);
      return route(from, lanes.get(link.id) ?? [], to);
    };
    const litSteps = steps.get(link.id);
    if (!litSteps) return [{ ...link, path: draw(), onPath: false }];
    const lines = groupBy(litSteps, (edge) =>
      ends(edge)
        .map(({ y }) => y)
        .join(),
    );
    return [...lines.values()].map((edges) => {
      const [edge] = edges as [Edge];
      return {
        ...link,
        id: `${linkId(edge.source_id, edge.target_id)}~path`,
        path: draw(edge),
        edges,
        onPath: true,
      };
    });
  });
}

type Choices = {
  path?: ColumnPath;
  opened: DatasetDetail[];
  selected?: string;
  more: string[];
  /** The datasets that hops asked for have brought. */
  grown: string[];
  /** When this changes the graph is laid out anew. Until then its cards stay where they are. */
  subject: string;
};

function useFolded(lineage: Lineage, { path, opened, selected, more, grown }: Choices) {
  // Kept while a path is lit, so that clearing it folds nothing.
  const unlit = useMemo(
    () => fold(lineage, { pinned: new Set(), lit: new Set(grown), more }),
    [lineage, more, grown],
  );
  const foldAround = useCallback(
    (pinned: string[]) => {
      const lit = new Set([...grown, ...(path?.columns.keys() ?? [])]);
      return fold(withPath(lineage, path), { pinned: new Set(pinned), lit, more });
    },
    [lineage, path, more, grown],
  );
  const plain = useMemo(() => (path ? foldAround([]) : unlit), [path, foldAround, unlit]);
  // Most choices fall on cards that are drawn already, and then nothing is folded anew.
  const start = startOf(path?.trace)?.dataset_id;
  const wanted = [selected, start, ...opened.map(({ id }) => id)].filter((id) => typeof id === "string");
  const hidden = useSame(wanted.filter((id) => plain.cardOf(id) !== id));
  return useMemo(() => (hidden.length ? foldAround(hidden) : plain), [foldAround, hidden, plain]);
}

function useArrangement(shape: Shape, subject: string) {
  const last = useRef<{ subject: string; arrangement: Arrangement }>(undefined);
  return useMemo(() => {
    const before = last.current?.subject === subject ? last.current.arrangement : undefined;
    last.current = { subject, arrangement: arrange(shape, before) };
    return last.current.arrangement;
  }, [shape, subject]);
}

export function useScene(lineage: Lineage, choices: Choices): Scene {
  const { path, opened } = choices;
  const folded = useFolded(lineage, choices);
  const shape = useSame<Shape>({
    cards: folded.cards.map(({ id }) => id),
    links: folded.links.map(({ id, source, target }) => [id, source, target]),
  });
  const arrangement = useArrangement(shape, choices.subject);
  const widthOf = useMemo(cardRuler, []);

  return useMemo(() => {
    const litCards = new Set([...(path?.columns.keys() ?? [])].map(folded.cardOf));
    const details = new Map(opened.map((dataset) => [dataset.id, dataset]));
    const contents = folded.cards.map((card) => ({
      card,
      rows: rowsOf(card.id, details.get(card.id), path),
      onPath: litCards.has(card.id),
    }));
    const sizes = new Map(
      contents.map(({ card, rows }) => [card.id, { width: widthOf(card, rows), rows: rows.length }]),
    );
    const placement = place(arrangement, (id) => sizes.get(id) ?? { width: 0, rows: 0 });
    const cards = contents
      .map((content) => ({ ...content, box: placement.boxes.get(content.card.id) as Box }))
      // Tab follows this order: down each layer, from left to right.
      .sort((a, b) => a.box.x - b.box.x || a.box.y - b.box.y);
    return { cards, wires: wiresOf(folded, cards, placement, path) };
  }, [folded, arrangement, path, opened, widthOf]);
}
