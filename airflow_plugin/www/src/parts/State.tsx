import { Badge } from "@chakra-ui/react";
import type { IconType } from "react-icons";
import {
  FiAlertTriangle,
  FiCheck,
  FiCircle,
  FiLoader,
  FiSkipForward,
  FiSlash,
  FiWatch,
  FiX,
} from "react-icons/fi";
import { spoken } from "./words";

/** Each is also the name of a colour palette in Airflow's theme. */
export const STATES = new Map<string, IconType>([
  ["success", FiCheck],
  ["warning", FiAlertTriangle],
  ["failed", FiX],
  ["upstream_failed", FiSlash],
  ["running", FiLoader],
  ["deferred", FiWatch],
  ["skipped", FiSkipForward],
]);

const paletteOf = (state: string) => (STATES.has(state) ? state : "gray");

/** Plain elements, since a graph draws hundreds. */
export function StateDot({ state }: { state: string }) {
  const Shape = STATES.get(state) ?? FiCircle;
  const colour = (role: string) => `var(--chakra-colors-${paletteOf(state)}-${role})`;
  const label = `Last run: ${spoken(state)}`;
  return (
    <span
      className="lineal-state"
      role="img"
      aria-label={label}
      title={label}
      style={{ background: colour("solid"), color: colour("contrast") }}
    >
      <Shape />
    </span>
  );
}

export function StateBadge({ state }: { state: string }) {
  const Shape = STATES.get(state) ?? FiCircle;
  return (
    <Badge colorPalette={paletteOf(state)} variant="solid" borderRadius="full" flexShrink={0}>
      <Shape /> {spoken(state)}
    </Badge>
  );
}
