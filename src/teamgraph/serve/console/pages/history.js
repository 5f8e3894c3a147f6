// Past runs, the latest first.

import { api } from "../data/api.js";
import { poll } from "../data/polling.js";
import { arrange, button, el, keyed, prose, setAttribute, setText } from "../ui/dom.js";
import { brief, count, moment, plural } from "../ui/format.js";
import { actionForm, submitButton } from "../ui/forms.js";
import { STATUSES, emptyState, runLink, statusBadge } from "../ui/parts.js";

const RUNS_AT_A_TIME = 50;

export function pastRuns(signal) {
  let status = "";
  let records = null;
  let hasOlder = false;
  const heading = el("h1", { tabindex: -1 }, "Runs");
  const about = el("p.muted", { role: "status" });
  const list = el("ul.runs");
  const empty = emptyState("clock", "No runs", "None has been made yet, or none fits the filter.");
  const search = el("input", {
    type: "search",
    placeholder: "Filter by task",
    "aria-label": "Filter by task",
    oninput: render,
  });
  const more = actionForm(".stack", showOlder, submitButton("Show older runs", "plain"));
  const filters = Object.entries({ "": "All", ...STATUSES }).map(([value, label]) => {
    const choose = () => {
      [status, records, hasOlder] = [value, null, false];
      render();
      lookAgain();
    };
    return Object.assign(button(label, choose), { value });
  });
  const rowsFor = keyed((record) => `${record.id} ${record.status}`, row);

  function render() {
    const words = search.value.trim().toLowerCase();
    const fits = (record) => record.task.toLowerCase().includes(words);
    const shown = records?.filter(fits) ?? [];
    for (const filter of filters) setAttribute(filter, "aria-pressed", String(filter.value === status));
    arrange(list, rowsFor(shown));
    setText(
      about,
      records ? plural(shown.length, "run") + (hasOlder ? `, of the latest ${count(records.length)}` : "") : "Loading",
    );
    empty.hidden = !records || shown.length > 0;
    more.hidden = !hasOlder;
  }

  /** Gives `null` if the filter has changed meanwhile. */
  async function page(from = {}) {
    const asked = status;
    const found = await api.runs({ limit: RUNS_AT_A_TIME, ...(status && { status }), ...from });
    return asked === status ? found : null;
  }

  async function showOlder() {
    const older = await page({ before: records.at(-1).id });
    if (!older || !records) return;
    records = [...records, ...older];
    hasOlder = older.length === RUNS_AT_A_TIME;
    render();
  }

  // Only the latest page is asked for again. Older ones stay, as long as they join on to it.
  const lookAgain = poll(async () => {
    const latest = await page();
    if (!latest) return;
    const join = records?.findIndex(({ id }) => id === latest[RUNS_AT_A_TIME - 1]?.id) ?? -1;
    if (join < 0) hasOlder = latest.length === RUNS_AT_A_TIME;
    records = join < 0 ? latest : [...latest, ...records.slice(join + 1)];
    render();
  }, signal);
  render();
  const tools = el(".filters", el(".segments", { role: "group", "aria-label": "Status" }, filters), search);
  const column = el(".page-column", el("header", heading, about), tools, list, empty, more);
  return { node: el(".page", column), focus: () => heading.focus() };
}

function row({ id, task, status, reason, created }) {
  const words = el("span.run-words", prose("span", brief(task)), reason && prose("span.muted", brief(reason)));
  return el(
    "li",
    el("a", { href: runLink(id) }, words, statusBadge(status), el("span.muted.run-time", moment(created))),
  );
}
