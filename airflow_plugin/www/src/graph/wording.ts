/** What a card says, and the width that this needs. */
import { kindOf } from "../parts/kinds";
import { isInSchema, parentName, shortName } from "../parts/words";
import type { Card, Dataset } from "./model";

const DEFAULT_SCHEMAS = new Set(["main", "public", "dbo", "default"]);
const [NARROWEST, WIDEST] = [92, 420];
/** A card's padding, and the icon and arrow beside its caption. */
const [AROUND_NAME, AROUND_CAPTION] = [18, 48];
const WIDEST_CAPTION = 90;

/** A table's schema, or its platform where the schema says nothing. Anything else's kind. */
export function caption(dataset: Dataset) {
  if (dataset.type === "restricted") return "No access";
  const schema = isInSchema(dataset.type) && parentName(dataset).split(".").at(-1);
  if (!schema) return kindOf(dataset.type).label;
  return DEFAULT_SCHEMAS.has(schema.toLowerCase()) ? (dataset.platform ?? schema) : schema;
}

export const heading = ({ label, type }: Pick<Dataset, "label" | "type">) =>
  isInSchema(type) || type === "file" ? label : shortName(label, type);

function textRuler(font: string) {
  const pen = document.createElement("canvas").getContext("2d");
  if (pen) pen.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  const widths = new Map<string, number>();
  return (text: string) => {
    if (!widths.has(text)) widths.set(text, Math.ceil(pen?.measureText(text).width ?? 0));
    return widths.get(text) as number;
  };
}

/** Long names often differ by one word, so they are cut only when very long. */
export function cardRuler() {
  const [large, medium, small] = [textRuler("600 13px"), textRuler("600 12px"), textRuler("11px")];
  return (card: Card, rows: { label: string }[]) => {
    const [name, note] = "dataset" in card ? [heading(card.dataset), caption(card.dataset)] : ["", card.role];
    const needed = Math.max(
      large(name) + AROUND_NAME,
      Math.min(small(note), WIDEST_CAPTION) + AROUND_CAPTION,
      ...rows.map(({ label }) => medium(label) + AROUND_NAME),
    );
    return Math.min(WIDEST, Math.max(NARROWEST, needed));
  };
}
