// Other clients start and decide runs too, and only a single run has a stream, so lists are asked for again.

import { ApiError } from "./api.js";

const IN_SIGHT_MS = 3000;
const OUT_OF_SIGHT_MS = 20_000;
const changes = new EventTarget();

/** Makes every list look again now. */
export function runsChanged() {
  changes.dispatchEvent(new Event("change"));
}

/** Calls `look` now and again until the signal aborts, never twice at once. Gives a function that asks sooner. */
export function poll(look, signal, onRefusal = () => {}) {
  let timer;
  let busy = false;
  let askedMeanwhile = false;

  async function again() {
    askedMeanwhile = busy;
    if (busy || signal.aborted) return;
    clearTimeout(timer);
    busy = true;
    try {
      await look();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (!error.isPassing) onRefusal(error);
    } finally {
      busy = false;
      timer = setTimeout(again, askedMeanwhile ? 0 : document.hidden ? OUT_OF_SIGHT_MS : IN_SIGHT_MS);
    }
  }

  changes.addEventListener("change", again, { signal });
  document.addEventListener("visibilitychange", again, { signal });
  again();
  return again;
}
