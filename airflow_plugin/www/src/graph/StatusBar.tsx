import type { ReactNode } from "react";
import { flag, go, useAddress } from "../address";
import type { ApiError } from "../api/client";
import { useMoment } from "../api/lineal";
import type { Trace } from "../api/types";
import { Close } from "../parts/Close";
import { kindOf } from "../parts/kinds";
import { Prose } from "../parts/Prose";
import { Remark } from "../parts/Remark";
import { Time } from "../parts/Time";
import { lastPart, parentName } from "../parts/words";
import { type Lineage, startOf } from "./model";

type TraceQuery = { data?: Trace; error?: ApiError };

type ChoiceProps = { label: string; clear?: () => void; children: ReactNode };

function Choice({ label, clear, children }: ChoiceProps) {
  return (
    <div>
      {label} <strong>{children}</strong>
      {clear && <Close label={`Clear: ${label}`} onClick={clear} />}
    </div>
  );
}

/** The last two parts of the name. */
function startName({ data, error }: TraceQuery) {
  const start = startOf(data);
  if (!start) return error?.message ?? "…";
  return (
    <span title={start.name}>{[lastPart(parentName(start)), start.label].filter(Boolean).join(".")}</span>
  );
}

function IndirectSwitch({ on }: { on: boolean }) {
  return (
    <label title="Also follow columns that join, filter, group or sort">
      <input type="checkbox" checked={on} onChange={() => go({ indirect: flag(!on) })} /> Indirect edges
    </label>
  );
}

type Props = { lineage: Lineage; focus: TraceQuery; column: TraceQuery; problem?: string };

/** Says what narrows, lights or cuts short the graph, and undoes it. It floats, so that nothing shifts. */
export function StatusBar({ lineage, focus, column, problem }: Props) {
  const address = useAddress();
  const moment = useMoment();
  return (
    <div role="status" className="lineal-float lineal-status">
      {moment && (
        <Choice
          label={address.at ? "As of" : "As of this run's end"}
          clear={address.at ? () => go({ at: undefined }) : undefined}
        >
          <Time at={moment} />
        </Choice>
      )}
      {address.hide.length > 0 && (
        <Choice label="Hiding" clear={() => go({ hide: undefined })}>
          {address.hide.map((type) => kindOf(type).label).join(", ")}
        </Choice>
      )}
      {address.focus && (
        <Choice label="Lineage of" clear={() => go({ focus: undefined })}>
          {startName(focus)}
        </Choice>
      )}
      {address.column && (
        <>
          <Choice label="Path of" clear={() => go({ column: undefined, edge: undefined })}>
            {startName(column)}
          </Choice>
          <IndirectSwitch on={Boolean(address.indirect)} />
        </>
      )}
      {(lineage.truncated || column.data?.truncated) && (
        <Remark>Only a part is shown. Search, or press a card's + to go further.</Remark>
      )}
      {problem && (
        <p style={{ color: "var(--chakra-colors-fg-error)" }}>
          <Prose text={problem} />
        </p>
      )}
    </div>
  );
}
