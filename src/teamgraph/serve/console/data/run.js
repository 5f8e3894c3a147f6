// One run as the page knows it. It sends "change", at most ten times a second.

import { ApiError, api, runPath } from "./api.js";
import { runsChanged } from "./polling.js";
import { readEvents } from "./stream.js";
import { Trace } from "./trace.js";

const BETWEEN_CHANGES_MS = 100;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

export class Run extends EventTarget {
  trace = new Trace();
  /** Findings, costs and the critical path. The server works them out, and is asked when the run stops. */
  analysis = null;
  /** The answer so far. */
  draft = "";
  isReconnecting = false;
  /** Why the server will not show it. */
  refusal = null;

  #signal;
  #lastId = null;
  #isFollowing = false;
  #isCaughtUp = false;
  #isAnnounced = false;
  #announcedAt = -Infinity;
  #version = 0;

  /** `record` is the run as the server lists or gives it. All requests end with `signal`. */
  constructor(record, signal) {
    super();
    this.id = record.id;
    this.record = record;
    this.#signal = signal;
  }

  /** For sorting, the oldest first. */
  static byAge(one, other) {
    return Date.parse(one.record.created) - Date.parse(other.record.created);
  }

  get isActive() {
    return this.record.status === "running" || this.record.status === "queued";
  }

  /** Lists leave out the answer and the usage. */
  get isWhole() {
    return "usage" in this.record;
  }

  /** Reads it again if a list shows that another client has moved it on. */
  async reconcile(listed) {
    const standing = ({ status, reason, pending }) => JSON.stringify([status, reason, pending]);
    if (this.#isFollowing || (this.isWhole && standing(listed) === standing(this.record))) return;
    this.#isCaughtUp = false;
    await this.#read();
  }

  resume(how = {}) {
    return this.#act(api.resume(this.id, how));
  }

  cancel() {
    return this.#act(api.cancel(this.id));
  }

  /** Reads its events until it stops, and goes on from the last one whenever the stream breaks. */
  async follow() {
    if (this.#isFollowing || this.#isCaughtUp || this.refusal) return;
    this.#isFollowing = true;
    let wait = FIRST_RETRY_MS;
    while (!this.#isCaughtUp && !this.refusal && !this.#signal.aborted) {
      const before = this.trace.lastSeq;
      try {
        await this.#catchUp();
      } catch (error) {
        if (this.#signal.aborted) return;
        if (!(error instanceof ApiError)) throw error;
        if (error.isPassing) this.isReconnecting = true;
        else this.refusal = error.message;
      }
      this.#changed();
      wait = this.trace.lastSeq > before ? FIRST_RETRY_MS : Math.min(wait * 2, LONGEST_RETRY_MS);
      if (!this.#isCaughtUp) await new Promise((resolve) => setTimeout(resolve, wait));
    }
    this.#isFollowing = false;
  }

  async #catchUp() {
    const wasActive = this.isActive;
    const onOpen = () => {
      this.isReconnecting = false;
      this.#changed();
    };
    await readEvents(`${runPath(this.id)}/events`, {
      lastId: this.#lastId,
      signal: this.#signal,
      onOpen,
      onEvent: this.#receive,
    });
    if (wasActive || this.isActive || !this.isWhole) await this.#read();
    if (wasActive) runsChanged();
    if (this.isActive) return;
    this.trace.stop();
    const version = this.#version;
    const { events, spans, findings, agents, critical_path } = await api.trace(this.id);
    events.forEach((event) => this.trace.add(event));
    const costs = new Map(spans.map((span) => [span.number, span.cost]));
    this.analysis = { findings, agents, costs, critical: new Set(critical_path) };
    this.#isCaughtUp = version === this.#version;
  }

  #receive = (event, id) => {
    this.#lastId = id ?? this.#lastId;
    if (event.kind === "answer") this.draft += event.data.text;
    else this.trace.add(event);
    if (event.kind === "run_start") {
      this.draft = "";
      this.analysis = null;
      if (this.record.status === "queued") this.record = { ...this.record, status: "running" };
    }
    this.#changed();
  };

  async #read() {
    const version = this.#version;
    const record = await api.run(this.id);
    // What was read before an action of ours took effect is out of date.
    if (version === this.#version) this.record = record;
    else await this.#read();
    this.#changed();
  }

  async #act(request) {
    try {
      const record = await request;
      this.#version += 1;
      this.record = record;
      this.#isCaughtUp = false;
      this.#changed();
    } finally {
      runsChanged();
    }
  }

  #changed() {
    if (this.#isAnnounced) return;
    this.#isAnnounced = true;
    const announce = () => {
      this.#isAnnounced = false;
      if (!this.#signal.aborted) this.dispatchEvent(new Event("change"));
      this.#announcedAt = performance.now();
    };
    setTimeout(announce, Math.max(0, this.#announcedAt + BETWEEN_CHANGES_MS - performance.now()));
  }
}
