/** The boxes of the graph. They are plain elements styled by graph.css, since there may be hundreds. */
import type { Node, NodeProps } from "@xyflow/react";
import { memo } from "react";
import { FiChevronDown, FiChevronUp, FiLayers, FiShield } from "react-icons/fi";
import { go, toggled } from "../address";
import { kindOf } from "../parts/kinds";
import { StateDot } from "../parts/State";
import { isInSchema } from "../parts/words";
import { UNFOLD_STEP } from "./fold";
import { useHolding } from "./Holdings";
import { CodeMark, DriftMark, GapMark, PersonalMark } from "./Marks";
import type { Card, Dataset } from "./model";
import type { Row } from "./scene";
import { caption, heading } from "./wording";

type Choices = { rows: Row[]; onPath: boolean; selected: boolean; open: boolean; column?: string };
export type CardNode = Node<Card & Choices, "card">;

const RESTRICTED = "A step in a Dag that you may not read. Ask an Airflow administrator for access.";

function Personal({ id }: { id: string }) {
  const holding = useHolding(id);
  return holding && <PersonalMark {...holding} />;
}

function Grow({ dataset, side, count }: { dataset: Dataset; side: "up" | "down"; count?: number }) {
  if (!count) return null;
  const hop = `${side}.${dataset.id}`;
  const label = `Show ${count} more ${side}stream of ${dataset.label}`;
  return (
    <button
      type="button"
      className="lineal-grow"
      data-side={side}
      data-hop={hop}
      aria-label={label}
      title={label}
      onClick={({ currentTarget }) => {
        // This button is about to go, and the keyboard's place must not go with it.
        currentTarget.parentElement?.querySelector("button")?.focus({ preventScroll: true });
        go(({ grow }) => ({ grow: [...new Set([...grow, hop])] }));
      }}
    >
      <span className="lineal-mark">{count > 99 ? "99+" : `+${count}`}</span>
    </button>
  );
}

/** All of a closed card. Lighting a path only dims it, from outside. */
const Head = memo(({ dataset, selected, open }: { dataset: Dataset; selected: boolean; open: boolean }) => {
  const { id, name, label, type, drift } = dataset;
  const kind = kindOf(type);
  const place = isInSchema(type) && dataset.platform ? `, in ${dataset.platform}` : "";
  return (
    <>
      <button
        type="button"
        className="lineal-head"
        title={type === "restricted" ? RESTRICTED : `${kind.label} ${name}${place}`}
        data-dataset={id}
        aria-pressed={selected}
        disabled={type === "restricted"}
        onClick={() => go({ dataset: id, edge: undefined })}
      >
        <strong>{heading(dataset)}</strong>
        <kind.icon role="img" aria-label={kind.label} />
        <small>{caption(dataset)}</small>
        <span className="lineal-marks">
          <Personal id={id} />
          {dataset.from_code && dataset.platform !== "asset" && <CodeMark />}
          {dataset.gap && <GapMark reason={dataset.gap} />}
          {drift ? <DriftMark count={drift} breaking={Boolean(dataset.breaking_drift)} /> : null}
          {dataset.last_state && <StateDot state={dataset.last_state} />}
        </span>
      </button>
      <Grow dataset={dataset} side="up" count={dataset.unseenUp} />
      <Grow dataset={dataset} side="down" count={dataset.unseenDown} />
      {type !== "restricted" && (
        <button
          type="button"
          className="lineal-toggle"
          data-dataset={id}
          aria-label={`Columns of ${label}`}
          aria-expanded={open}
          title={open ? "Hide columns" : "Show columns"}
          onClick={() => go((from) => ({ open: toggled(from.open, id) }))}
        >
          {open ? <FiChevronUp /> : <FiChevronDown />}
        </button>
      )}
    </>
  );
});

function Rows({ datasetId, rows, column }: { datasetId: string; rows: Row[]; column?: string }) {
  const personal = useHolding(datasetId)?.column_ids;
  return rows.map(({ id, label, lit }) => (
    <button
      key={id ?? ""}
      type="button"
      className="lineal-row"
      title={label}
      data-column={id}
      data-lit={lit}
      aria-pressed={id ? id === column : undefined}
      onClick={() =>
        go(
          id
            ? { column: id === column ? undefined : id, edge: undefined }
            : { dataset: datasetId, panel: "columns" },
        )
      }
    >
      {id && personal?.includes(id) && <FiShield role="img" aria-label="Personal data" />}
      {label}
    </button>
  ));
}

function DatasetCard({ dataset, rows, onPath, selected, open, column }: Choices & { dataset: Dataset }) {
  return (
    <div
      className="lineal-card"
      data-name={dataset.name}
      data-type={dataset.type}
      data-role={dataset.written_by_dag ? "written" : dataset.side === "start" ? "read" : undefined}
      data-on-path={onPath}
      data-selected={selected}
    >
      <Head dataset={dataset} selected={selected} open={open} />
      {rows.length > 0 && <Rows datasetId={dataset.id} rows={rows} column={column} />}
    </div>
  );
}

function GroupCard({ id, members, role, onPath }: Choices & Extract<Card, { role: string }>) {
  const drift = members.reduce((sum, member) => sum + (member.drift ?? 0), 0);
  return (
    <div className="lineal-card" data-role="group" data-on-path={onPath}>
      <button
        type="button"
        className="lineal-head"
        title={members.length > UNFOLD_STEP + 1 ? `Show ${UNFOLD_STEP} of them` : "Show them"}
        onClick={() => go(({ more }) => ({ more: [...more, id] }))}
      >
        <strong>{members.length.toLocaleString("en")} more</strong>
        <FiLayers />
        <small>{role}</small>
        <span className="lineal-marks">
          {drift > 0 && (
            <DriftMark count={drift} breaking={members.some((member) => member.breaking_drift)} />
          )}
          {members.some((member) => member.last_state === "failed") && <StateDot state="failed" />}
        </span>
      </button>
    </div>
  );
}

const CardView = ({ data }: NodeProps<CardNode>) =>
  "dataset" in data ? <DatasetCard {...data} /> : <GroupCard {...data} />;

export const nodeTypes = { card: memo(CardView, (a, b) => a.data === b.data) };
