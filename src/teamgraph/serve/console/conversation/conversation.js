// A thread's messages beside the activity of one of its runs.

import { Activity } from "../activity/activity.js";
import { api } from "../data/api.js";
import { poll, runsChanged } from "../data/polling.js";
import { Run } from "../data/run.js";
import { arrange, button, el, fill, prose, setAttribute } from "../ui/dom.js";
import { emptyState, runLink } from "../ui/parts.js";
import { Composer } from "./composer.js";
import { Turn } from "./turn.js";

const TURNS_AT_A_TIME = 20;
const NEAR_END_PX = 80;
const MARGIN_PX = 12;

export class Conversation {
  thread = null;

  #turns = new Map();
  #selected = null;
  #limit = TURNS_AT_A_TIME;
  #list = el(".turns");
  #earlier = button("Show earlier messages", () => this.#showEarlier(), { look: "quiet" });
  #scroller = el(".chat-scroller", this.#earlier, this.#list);
  #foot = el(".chat-foot");
  #tabs = new Map();
  #team;
  #signal;
  #activity;
  #composer;
  #lookAgain;
  /** The turn whose top is kept in view while those around it load, until the user scrolls. */
  #anchor = null;

  /** With no `runId` it is a new conversation. */
  constructor(team, runId, signal) {
    this.#team = team;
    this.#signal = signal;
    this.#activity = new Activity(team, signal);
    this.#earlier.hidden = true;
    for (const name of ["Conversation", "Activity"])
      this.#tabs.set(
        name,
        button(name, () => this.#showPane(name)),
      );
    const chat = el("section.chat", { "aria-label": "Conversation" }, this.#scroller, this.#foot);
    this.node = el(".workspace", el(".panes.segments", [...this.#tabs.values()]), chat, this.#activity.node);
    this.#showPane("Conversation");
    for (const kind of ["wheel", "touchmove", "pointerdown", "keydown"]) {
      this.#scroller.addEventListener(kind, () => (this.#anchor = null), { passive: true });
    }
    if (runId) this.#open(runId);
    else this.#welcome();
  }

  focus() {
    // On a phone, the keyboard would rise over what the user came to read.
    if (!matchMedia("(pointer: coarse)").matches) this.#composer?.input.focus();
  }

  /** Shows that run's activity, if it is one of this conversation's. */
  select(runId) {
    const turn = this.#turns.get(runId);
    if (!turn) return false;
    this.#selected = turn;
    history.replaceState(null, "", runLink(runId));
    this.#activity.show(turn.run);
    this.#turns.forEach((each) => this.#render(each));
    return true;
  }

  #welcome() {
    const { name, description } = this.#team;
    const about = description && prose("p", description);
    fill(this.#list, el(".welcome", el("img", { src: "console/icon.svg", alt: "" }), prose("h1", name), about));
    this.#addComposer();
  }

  #open(runId) {
    const opened = new AbortController();
    const open = async () => {
      const record = await api.run(runId);
      opened.abort();
      if (this.#signal.aborted) return;
      this.#begin(record);
      this.#anchor = this.#selected;
    };
    poll(open, AbortSignal.any([opened.signal, this.#signal]), (error) => {
      opened.abort();
      fill(this.#list, emptyState("alert", "This run cannot be shown", error.message));
    });
  }

  #begin(record) {
    this.thread = record.thread;
    this.node.prepend(el("h1.spoken-only", "Conversation"));
    this.#addComposer();
    this.#add([record]);
    this.select(record.id);
    this.focus();
    this.#lookAgain = poll(() => this.#look(), this.#signal);
    runsChanged();
  }

  #addComposer() {
    this.#composer = new Composer(this.thread, (record) => this.#started(record));
    fill(this.#foot, this.#composer.node);
  }

  #started(record) {
    if (this.#signal.aborted) return;
    this.#anchor = null;
    if (this.thread) {
      this.#add([record]);
      this.select(record.id);
      runsChanged();
    } else {
      history.pushState(null, "", runLink(record.id));
      this.#begin(record);
    }
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }

  async #look() {
    const listed = await api.runs({ thread: this.thread, limit: this.#limit + 1 });
    const shown = listed.slice(0, this.#limit);
    this.#earlier.hidden = listed.length <= this.#limit;
    this.#add(shown);
    await Promise.all(shown.map((record) => this.#turns.get(record.id).run.reconcile(record)));
  }

  #showEarlier() {
    this.#limit += TURNS_AT_A_TIME;
    this.#anchor = this.#inOrder()[0];
    this.#lookAgain();
  }

  #add(records) {
    const fresh = records.filter((record) => !this.#turns.has(record.id)).map((record) => this.#turnFor(record));
    for (const turn of fresh) this.#turns.set(turn.run.id, turn);
    arrange(
      this.#list,
      this.#inOrder().map((turn) => turn.node),
    );
    fresh.forEach((turn) => this.#render(turn));
  }

  #turnFor(record) {
    const run = new Run(record, this.#signal);
    const turn = new Turn(run, this.#team, () => {
      this.select(run.id);
      this.#showPane("Activity");
      this.#activity.focus();
    });
    run.addEventListener("change", () => this.#render(turn));
    return turn;
  }

  #inOrder() {
    return [...this.#turns.values()].sort((one, other) => Run.byAge(one.run, other.run));
  }

  #render(turn) {
    const { run } = turn;
    const scroller = this.#scroller;
    const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
    turn.render(turn === this.#selected);
    this.#composer.after(this.#inOrder().at(-1).run.record.status);
    // A browser opens few connections to one server, so runs that only wait get no stream.
    if (turn === this.#selected || run.record.status === "running") run.follow();
    if (run.isActive && turn === this.#anchor) this.#anchor = null;
    if (this.#anchor) scroller.scrollTop = this.#anchor.node.offsetTop - MARGIN_PX;
    else if (wasAtEnd && turn.node === this.#list.lastChild) {
      // A long report is read from its start, so the view follows it no further than that.
      scroller.scrollTop = Math.max(scroller.scrollTop, turn.node.offsetTop - MARGIN_PX);
    }
  }

  #showPane(shown) {
    this.node.dataset.pane = shown;
    for (const [name, tab] of this.#tabs) setAttribute(tab, "aria-pressed", String(name === shown));
  }
}
