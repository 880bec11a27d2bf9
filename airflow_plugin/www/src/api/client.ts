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
async function call<T>(path: string, request: RequestInit): Promise<T> {
  const response = await fetch(new URL(path, document.baseURI), request).catch(() => {
    throw new ApiError(0, "Airflow's API server did not answer.");
  });
  // Airflow answers paths that it does not know with its own page and status 200.
  const body = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return body;
  const detail = typeof body?.detail === "string" ? body.detail : undefined;
  throw new ApiError(response.status, detail ?? `The server gave an unexpected answer (${response.status}).`);
}

export const getJson = <T>(path: string) => call<T>(path, { headers: { Accept: "application/json" } });

/** The server takes a cookie for a POST only with `X-Requested-With`, which another site cannot send. */
export const postJson = <T>(path: string, body: unknown) =>
  call<T>(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Requested-With": "lineal" },
    body: JSON.stringify(body),
  });

const FRESH_MILLISECONDS = 10_000;
const recent = new Map<string, Promise<unknown>>();

/** Shares an answer for a few seconds, so that it can be asked for as soon as a click looks likely. */
export function getRecent<T>(path: string) {
  if (!recent.has(path)) {
    const answer = getJson(path);
    const forget = () => recent.delete(path);
    recent.set(path, answer);
    answer.then(() => setTimeout(forget, FRESH_MILLISECONDS), forget);
  }
  return recent.get(path) as Promise<T>;
}

export const fetching: SWRConfiguration = { fetcher: getJson, shouldRetryOnError: false };
