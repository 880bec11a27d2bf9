import { useSyncExternalStore } from "react";

// Airflow keeps the user's time zone in local storage, and announces changes with this event.
function subscribe(onChange: () => void) {
  window.addEventListener("local-storage", onChange);
  return () => window.removeEventListener("local-storage", onChange);
}

function format(at: string, storedZone: string | null) {
  // Swedish has the form that Airflow shows: 2031-05-04 13:00:00.
  const inZone = (timeZone?: string) => new Date(at).toLocaleString("sv-SE", { timeZone });
  try {
    return inZone(storedZone ? JSON.parse(storedZone) : undefined);
  } catch {
    return inZone("UTC");
  }
}

export function Time({ at }: { at: string }) {
  const zone = useSyncExternalStore(subscribe, () => localStorage.getItem("timezone"));
  return (
    <time dateTime={at} title={at} style={{ whiteSpace: "nowrap" }}>
      {format(at, zone)}
    </time>
  );
}
