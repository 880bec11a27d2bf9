import type { SWRConfiguration } from "swr";

export class ApiError extends Error {
  /** 0 when the server gave no answer. */
  readonly status: number;

  constructor(status: number, detail: string) {
    super(detail);
    this.status = status;
  }
}

type Query = Record<string, string | number | boolean | null | undefined>;

/** Joins path segments, each escaped, and a query without its absent values. */
export function pathOf(segments: (string | number)[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return segments.map(encodeURIComponent).join("/") + (search && `?${search}`);
}

/** Paths are relative to the page's `<base>`, which carries Airflow's URL prefix. */
export async function getJson<T>(path: string): Promise<T> {
  const response = await fetch(new URL(path, document.baseURI), {
    headers: { Accept: "application/json" },
  }).catch(() => {
    throw new ApiError(0, "Airflow's API server did not answer.");
  });
  // Airflow answers paths that it does not know with its own page and status 200.
  const body = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return body;
  const detail = typeof body?.detail === "string" ? body.detail : undefined;
  throw new ApiError(response.status, detail ?? `The server gave an unexpected answer (${response.status}).`);
}

export const fetching: SWRConfiguration = { fetcher: getJson, shouldRetryOnError: false };
