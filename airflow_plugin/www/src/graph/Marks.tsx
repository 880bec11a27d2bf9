import { FiActivity, FiAlertTriangle, FiHelpCircle } from "react-icons/fi";
import { counted } from "../parts/words";

export function DriftMark({ count, breaking }: { count: number; breaking: boolean }) {
  const label = `${counted(count, "schema change")}${breaking ? ", breaking" : ""}`;
  return (
    <span
      className="lineal-mark"
      data-tone={breaking ? "breaking" : "drift"}
      role="img"
      aria-label={label}
      title={label}
    >
      {breaking ? <FiAlertTriangle /> : <FiActivity />}
      {count}
    </span>
  );
}

export function GapMark({ reason }: { reason: string }) {
  const label = `Incomplete lineage: ${reason}`;
  return (
    <span className="lineal-mark" role="img" aria-label={label} title={label}>
      <FiHelpCircle />
      gap
    </span>
  );
}
