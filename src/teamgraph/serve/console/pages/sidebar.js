// The way around the console: its pages, and the latest conversations.

import { api } from "../data/api.js";
import { poll } from "../data/polling.js";
import { arrange, el, iconButton, keyed, prose, setAttribute, setText } from "../ui/dom.js";
import { brief } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { STATUSES, runLink } from "../ui/parts.js";
import { themeButton } from "../ui/theme.js";
import { MOST_WAITING } from "./inbox.js";

const RUNS_LOOKED_AT = 60;

export class Sidebar {
  #waiting = el("span.count");
  #recent = el("ul.recent");
  #pages = [
    pageLink("#/", "plus", "New conversation"),
    pageLink("#/inbox", "inbox", "Inbox", this.#waiting),
    pageLink("#/runs", "clock", "Runs"),
  ];
  #entriesFor = keyed(({ id, status, title }) => JSON.stringify([id, status, title]), conversationLink);
  #currentThread;

  /** `onWaiting` gets the number of requests that wait for a person. */
  constructor(team, signal, { currentThread, onWaiting, onSignOut }) {
    this.#currentThread = currentThread;
    const name = el("div", prose("strong", team.name), el("span.muted", "teamgraph"));
    this.node = el(
      "nav.sidebar",
      { "aria-label": "Console" },
      el(".brand", el("img", { src: "console/icon.svg", alt: "" }), name),
      el(".pages", this.#pages),
      el("h2.eyebrow", "Conversations"),
      this.#recent,
      el("footer", themeButton(), iconButton("leave", "Sign out", onSignOut)),
    );
    poll(async () => {
      const [latest, paused] = await Promise.all([
        api.runs({ limit: RUNS_LOOKED_AT }),
        api.runs({ status: "paused", limit: MOST_WAITING }),
      ]);
      if (signal.aborted) return;
      const waiting = paused.reduce((sum, run) => sum + Math.max(1, run.pending.length), 0);
      setText(this.#waiting, waiting ? String(waiting) : "");
      onWaiting(waiting);
      arrange(this.#recent, this.#entriesFor(conversations(latest)));
      this.markCurrent();
    }, signal);
  }

  markCurrent() {
    for (const link of this.#pages) setAttribute(link, "aria-current", link.hash === (location.hash || "#/") && "page");
    for (const link of this.#recent.querySelectorAll("a")) {
      setAttribute(link, "aria-current", link.dataset.thread === this.#currentThread() && "page");
    }
  }
}

function pageLink(href, symbol, label, extra) {
  return el("a", { href }, icon(symbol), el("span.grow", label), extra);
}

/** Each thread's latest run, under the words of its earliest. */
function conversations(runs) {
  const threads = new Map();
  for (const run of runs) threads.set(run.thread, { ...(threads.get(run.thread) ?? run), title: brief(run.task) });
  return [...threads.values()];
}

function conversationLink({ id, thread, status, title }) {
  const isNews = status !== "done" && status !== "cancelled";
  const dot = isNews && el("span.dot", { "data-status": status, role: "img", "aria-label": STATUSES[status] });
  return el("li", el("a", { href: runLink(id), title, "data-thread": thread }, prose("span.grow", title), dot));
}
