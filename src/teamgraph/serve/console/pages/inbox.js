// Every run that waits for a person.

import { stopCards } from "../conversation/stops.js";
import { api } from "../data/api.js";
import { poll } from "../data/polling.js";
import { Run } from "../data/run.js";
import { arrange, el, keyed, prose, slot } from "../ui/dom.js";
import { brief, moment } from "../ui/format.js";
import { emptyState, inProgress, runLink } from "../ui/parts.js";

export const MOST_WAITING = 100;
const SOON_MS = 1000;

export function inbox(team, signal) {
  const list = el(".inbox");
  const heading = el("h1", { tabindex: -1 }, "Inbox");
  const empty = emptyState("inbox", "Nothing waits for you", "Approvals, questions and spent budgets appear here.");
  const entriesFor = keyed(
    (record) => record.id,
    (record) => entry(new Run(record, signal), team),
  );
  let entries = [];
  let soon;

  async function look() {
    const paused = await api.runs({ status: "paused", limit: MOST_WAITING });
    const gone = entries.filter(({ run }) => !paused.some(({ id }) => id === run.id));
    // A run that goes on may stop again for its other requests, and what was typed in those must not be lost.
    const goingOn = (await Promise.all(gone.map(({ run }) => stillOpen(run)))).filter(Boolean);
    const records = [...paused, ...goingOn];
    entries = entriesFor(records);
    await Promise.all(entries.map(({ run }, index) => run.reconcile(records[index])));
    const hadFocus = list.contains(document.activeElement);
    // The oldest first, so that a new request never moves a button under the pointer.
    const nodes = entries.toSorted((one, other) => Run.byAge(one.run, other.run)).map(({ node }) => node);
    arrange(list, nodes.length ? nodes : [empty]);
    if (hadFocus && !list.contains(document.activeElement)) heading.focus({ preventScroll: true });
    clearTimeout(soon);
    if (entries.some(({ run }) => run.isActive)) soon = setTimeout(lookAgain, SOON_MS);
  }

  const lookAgain = poll(look, signal);
  const about = el("p.muted", "Runs that wait for a decision, the oldest first.");
  return { node: el(".page", el(".page-column", el("header", heading, about), list)), focus: () => heading.focus() };
}

/** The run's record if it may yet need a decision. */
async function stillOpen(run) {
  const record = await api.run(run.id).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  return record && !["done", "cancelled"].includes(record.status) && record;
}

function entry(run, team) {
  const { task, created } = run.record;
  const link = el("a", { href: runLink(run.id) }, prose("span", brief(task)));
  const body = el(".stack");
  const node = el("article.stack", el("h2", link, el("span.muted", moment(created))), body);
  const [show, cards] = [slot(body), stopCards(run, team)];
  run.addEventListener("change", () => {
    const { status, reason, pending } = run.record;
    const hadFocus = body.contains(document.activeElement);
    show([status, reason, pending], () => (run.isActive ? inProgress("The run goes on") : cards()));
    if (hadFocus && !body.contains(document.activeElement)) link.focus({ preventScroll: true });
  });
  return { run, node };
}
