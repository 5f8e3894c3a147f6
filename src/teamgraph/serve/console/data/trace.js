// A run's events as a tree of spans, built as they arrive. Spans and their numbers are those of the printed trace.

const STARTS = { start: "member", tool_start: "tool", model_start: "model" };
const ENDS = new Set(["end", "tool_end", "model_end"]);
const NOTES = new Set("plan skip deliver handoff state pending decision retry condense loop nudge".split(" "));
// A resumed run says these again.
const SAID_ONCE = new Set(["plan", "skip", "pending"]);
// The error of a call that a time limit or a cancel cut short.
const STOPPED = "It was stopped.";

export class Trace {
  root = null;
  /** Spans and notes, by number. */
  items = new Map();
  /** The spans at work now. */
  open = new Set();
  /** For each member's path, its latest span. */
  members = new Map();
  usage = { calls: 0, input_tokens: 0, output_tokens: 0, cost: 0 };
  isLive = false;
  lastSeq = 0;
  /** The requests that the run stopped for, as events. */
  waiting = [];

  #spans = new Map();
  #said = new Set();
  #clock = 0;
  #time = 0;

  /** Seconds of work by that time, with pauses left out. */
  secondsAt(time) {
    return this.#clock + (this.isLive ? Math.max(0, time - this.#time) : 0);
  }

  add(event) {
    if (event.kind === "text") {
      const call = this.#spans.get(event.span);
      if (call) call.written += event.data.text;
      return;
    }
    if (event.seq <= this.lastSeq) return;
    this.lastSeq = event.seq;
    if (event.kind !== "run_start") this.#clock = this.secondsAt(event.time);
    this.#time = event.time;
    if (event.kind === "run_start" || event.kind === "run_end") this.#turn(event);
    else if (event.kind in STARTS) this.#begin(event);
    else if (ENDS.has(event.kind)) this.#end(event);
    else if (NOTES.has(event.kind)) this.#note(event);
  }

  /** Also for a run whose process died, and so logged no end. */
  stop() {
    for (const span of this.open) span.ended = this.#clock;
    this.open.clear();
    this.isLive = false;
  }

  stateOf(item) {
    if (item.kind === "note") return "note";
    if (this.open.has(item)) return "working";
    if (!item.outcome || item.outcome.error === STOPPED) return "unfinished";
    return item.outcome.error ? "failed" : "done";
  }

  /** The open spans that wait for none inside them. */
  innermost() {
    const parents = new Set([...this.open].map((span) => span.parent));
    return [...this.open].filter((span) => !parents.has(span));
  }

  #turn(event) {
    this.stop();
    this.isLive = event.kind === "run_start";
    if (this.isLive || event.data.status !== "paused") this.waiting = [];
  }

  #begin(event) {
    const kind = STARTS[event.kind];
    const span = this.#spans.get(event.span) ?? this.#place(kind, event);
    this.#spans.set(event.span, span);
    this.open.add(span);
    this.root ??= span;
    span.outcome = null;
    if (kind === "member") this.members.set(pathKey(event.path), span);
    if (kind === "model" && !("recorded" in event.data)) this.usage.calls += 1;
  }

  #end(event) {
    const span = this.#spans.get(event.span);
    if (!span) return;
    Object.assign(span, { outcome: event.data, ended: this.#clock, written: "" });
    this.open.delete(span);
    this.usage.input_tokens += event.data.input_tokens ?? 0;
    this.usage.output_tokens += event.data.output_tokens ?? 0;
    // An event has a cost only if the price was at hand. Without one, the sum is not known until the run stops.
    if (span.kind === "model" && !event.data.error) this.usage.cost += event.data.cost ?? NaN;
  }

  #note(event) {
    if (event.kind === "pending") this.waiting.push(event);
    const key = `${event.span} ${event.kind} ${event.data.id}`;
    if (SAID_ONCE.has(event.kind) && this.#said.has(key)) return;
    this.#said.add(key);
    this.#place("note", event);
  }

  #place(kind, start) {
    let name = start.span;
    while (name && !this.#spans.has(name)) name = name.slice(0, Math.max(0, name.lastIndexOf("/")));
    const parent = this.#spans.get(name) ?? null;
    const item = {
      kind,
      start,
      parent,
      number: start.seq,
      depth: parent ? parent.depth + 1 : 0,
      children: [],
      began: this.#clock,
      ended: this.#clock,
      outcome: null,
      written: "",
    };
    parent?.children.push(item);
    this.items.set(item.number, item);
    return item;
  }
}

export function pathKey(path) {
  return JSON.stringify(path.map((name) => name.trim().replace(/\s+/g, " ")));
}

/** The item and all inside it, in order, except below those that `isFolded`. */
export function walk(item, isFolded = () => false, found = []) {
  found.push(item);
  if (!isFolded(item)) for (const child of item.children) walk(child, isFolded, found);
  return found;
}
