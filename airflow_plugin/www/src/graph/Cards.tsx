/** The boxes of the graph. They are plain elements styled by graph.css, since there may be hundreds. */
import type { Node, NodeProps } from "@xyflow/react";
import { createContext, memo, useContext } from "react";
import { FiChevronDown, FiChevronUp, FiLayers } from "react-icons/fi";
import { kindOf } from "../parts/kinds";
import { StateDot } from "../parts/State";
import { parentName } from "../parts/words";
import { UNFOLD_STEP } from "./fold";
import { DriftMark, GapMark } from "./Marks";
import type { Dataset } from "./model";
import type { PlacedCard } from "./scene";

export type GraphActions = {
  select: (datasetId: string, panel?: string) => void;
  toggle: (datasetId: string) => void;
  light: (columnId: string) => void;
  unfold: (groupId: string) => void;
  explain: (wireId: string) => void;
};
export const Actions = createContext<GraphActions | undefined>(undefined);

type CardData = PlacedCard & { selected: boolean; open: boolean; column?: string };
export type CardNode = Node<CardData, "card">;

const WITHOUT_COLUMNS = new Set(["restricted", "dashboard", "notebook", "ml_model", "application"]);

function caption(dataset: Dataset) {
  const place = dataset.type === "file" ? "" : parentName(dataset).split(".").at(-1);
  const platform = dataset.platform === "asset" ? "" : dataset.platform;
  return place ? [platform, place].filter(Boolean).join(" · ") : kindOf(dataset.type).label;
}

function DatasetCard({ dataset, rows, dimmed, selected, open, column }: CardData & { dataset: Dataset }) {
  const actions = useContext(Actions);
  const { id, name, label, type, drift } = dataset;
  const kind = kindOf(type);
  const role = dataset.written_by_dag ? "written" : dataset.side === "start" ? "read" : undefined;
  return (
    <div
      className="lineal-card"
      data-name={name}
      data-role={role}
      data-dimmed={dimmed}
      data-selected={selected}
    >
      <button
        type="button"
        className="lineal-head"
        title={`${kind.label} ${name}`}
        aria-pressed={selected}
        disabled={type === "restricted"}
        onClick={() => actions?.select(id)}
      >
        <kind.icon role="img" aria-label={kind.label} />
        <strong>{label}</strong>
        {dataset.last_state ? <StateDot state={dataset.last_state} /> : <span />}
        <small>{caption(dataset)}</small>
        <span className="lineal-marks">
          {dataset.gap && <GapMark reason={dataset.gap} />}
          {drift ? <DriftMark count={drift} breaking={Boolean(dataset.breaking_drift)} /> : null}
        </span>
      </button>
      {!WITHOUT_COLUMNS.has(type) && (
        <button
          type="button"
          className="lineal-toggle"
          aria-label={`Columns of ${label}`}
          aria-expanded={open}
          title={open ? "Hide columns" : "Show columns"}
          onClick={() => actions?.toggle(id)}
        >
          {open ? <FiChevronUp /> : <FiChevronDown />}
        </button>
      )}
      {rows.map((row) => (
        <button
          key={row.id ?? ""}
          type="button"
          className="lineal-row"
          title={row.label}
          data-lit={row.lit}
          aria-pressed={row.id ? row.id === column : undefined}
          onClick={() => (row.id ? actions?.light(row.id) : actions?.select(id, "columns"))}
        >
          {row.label}
        </button>
      ))}
    </div>
  );
}

function GroupCard({ id, members, dimmed }: { id: string; members: Dataset[]; dimmed: boolean }) {
  const actions = useContext(Actions);
  const drift = members.reduce((sum, member) => sum + (member.drift ?? 0), 0);
  return (
    <div className="lineal-card" data-role="group" data-dimmed={dimmed}>
      <button type="button" className="lineal-head" onClick={() => actions?.unfold(id)}>
        <FiLayers />
        <strong>{members.length.toLocaleString("en")} more</strong>
        {members.some((member) => member.last_state === "failed") ? <StateDot state="failed" /> : <span />}
        <small>{members.length > UNFOLD_STEP + 1 ? `Show ${UNFOLD_STEP}` : "Show all"}</small>
        <span className="lineal-marks">
          {drift > 0 && (
            <DriftMark count={drift} breaking={members.some((member) => member.breaking_drift)} />
          )}
        </span>
      </button>
    </div>
  );
}

function CardView({ data }: NodeProps<CardNode>) {
  const { card } = data;
  return "dataset" in card ? (
    <DatasetCard {...data} dataset={card.dataset} />
  ) : (
    <GroupCard {...card} dimmed={data.dimmed} />
  );
}

export const nodeTypes = { card: memo(CardView) };
