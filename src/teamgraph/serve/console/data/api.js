// The server's API. Addresses are relative, so the app can be mounted under any prefix.

import { parseJson } from "./json.js";
import { token } from "./token.js";

export class ApiError extends Error {
  /** `status` is 0 when no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** Sends "refused" when the token is, and "lost" and "found" as the server stops and starts answering. */
export const connection = new EventTarget();

let clockOffset = 0;

/** The server's time in seconds, which events are stamped with. */
export function serverNow() {
  return Date.now() / 1000 + clockOffset;
}

export async function request(path, { headers, ...options } = {}) {
  let response;
  try {
    const authorised = { Authorization: `Bearer ${token()}`, ...headers };
    response = await fetch(`api/${path}`, { cache: "no-store", headers: authorised, ...options });
  } catch (error) {
    if (options.signal?.aborted) throw error;
    connection.dispatchEvent(new Event("lost"));
    throw new ApiError("The server cannot be reached.", 0);
  }
  connection.dispatchEvent(new Event([502, 503, 504].includes(response.status) ? "lost" : "found"));
  // The header counts whole seconds, so a small difference says nothing.
  const offset = (Date.parse(response.headers.get("Date")) - Date.now()) / 1000;
  clockOffset = Math.abs(offset) > 3 ? offset : 0;
  if (response.ok) return response;
  if (response.status === 401) connection.dispatchEvent(new Event("refused"));
  const body = await response.json().catch(() => null);
  throw new ApiError(body?.error?.message ?? `The server answered with status ${response.status}.`, response.status);
}

async function json(path, options) {
  const response = await request(path, options);
  try {
    return parseJson(await response.text());
  } catch {
    throw new ApiError("The server's answer was cut short.", 0);
  }
}

function post(path, body, headers) {
  const typed = { "Content-Type": "application/json", ...headers };
  return json(path, { method: "POST", body: JSON.stringify(body), headers: typed });
}

export function runPath(id) {
  return `runs/${encodeURIComponent(id)}`;
}

export const api = {
  team: () => json("team"),
  runs: async (filter) => (await json(`runs?${new URLSearchParams(filter)}`)).runs,
  run: (id) => json(runPath(id)),
  trace: (id) => json(`${runPath(id)}/trace`),
  call: (id, number) => json(`${runPath(id)}/calls/${number}`),
  start: (task, thread, key) => post("runs", { task, thread }, { "Idempotency-Key": key }),
  resume: (id, how) => post(`${runPath(id)}/resume`, how),
  cancel: (id) => post(`${runPath(id)}/cancel`, {}),
};
