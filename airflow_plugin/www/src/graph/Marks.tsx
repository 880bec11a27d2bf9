import type { ReactNode } from "react";
import { FiActivity, FiAlertTriangle, FiCode, FiEyeOff, FiHelpCircle, FiShield } from "react-icons/fi";
import type { Holding } from "../api/types";
import { counted } from "../parts/words";

function Mark({ label, tone, children }: { label: string; tone?: string; children: ReactNode }) {
  return (
    <span className="lineal-mark" data-tone={tone} role="img" aria-label={label} title={label}>
      {children}
    </span>
  );
}

export function DriftMark({ count, breaking }: { count: number; breaking: boolean }) {
  const label = `${counted(count, "schema change")}${breaking ? ", breaking" : ""}`;
  return (
    <Mark label={label} tone={breaking ? "breaking" : "drift"}>
      {breaking ? <FiAlertTriangle /> : <FiActivity />}
      {count}
    </Mark>
  );
}

export function GapMark({ reason }: { reason: string }) {
  return (
    <Mark label={`Incomplete lineage: ${reason}`}>
      <FiHelpCircle />
      gap
    </Mark>
  );
}

export function CodeMark() {
  return (
    <Mark label="Read from code that has not been seen to run">
      <FiCode />
    </Mark>
  );
}

export function PersonalMark({ tags, masked, possible }: Pick<Holding, "tags" | "masked" | "possible">) {
  const label = `${possible ? "May hold" : "Holds"} ${masked ? "masked " : ""}personal data: ${tags.join(", ")}`;
  return (
    <Mark label={label} tone={masked ? undefined : "personal"}>
      {masked ? <FiEyeOff /> : <FiShield />}
      {possible && "?"}
    </Mark>
  );
}
