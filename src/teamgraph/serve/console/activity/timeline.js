// A run's spans as bars on one time axis, so that work done in parallel overlaps.
// Only the rows in view exist, which keeps a run of any length quick.

import { walk } from "../data/trace.js";
import { arrange, el, keyed, setAttribute, slot } from "../ui/dom.js";
import { timelineRow, updateRow } from "./timeline-row.js";

const ROW_PX = 26;
const ROWS_IN_VIEW = 20;
const SPARE_ROWS = 5;
const KEY_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 12, PageUp: -12, End: Infinity, Home: -Infinity };
const LEGEND = { member: "Member", model: "Model call", tool: "Tool call", critical: "Critical path" };

export class Timeline {
  #run;
  #inspect;
  #items = [];
  #itemCount = 0;
  #folded = new Set();
  #current = null;
  #seconds = 0;
  #axis = el(".axis-ticks");
  #showAxis = slot(this.#axis);
  #rows = el(".rows");
  #tree;
  #rowsFor = keyed(
    (item) => item,
    (item) => this.#row(item),
  );

  constructor(run, inspect) {
    this.#run = run;
    this.#inspect = inspect;
    const handlers = { onscroll: () => this.#draw(), onkeydown: (event) => this.#onKey(event) };
    this.#tree = el(".tree", { role: "tree", "aria-label": "Timeline", tabindex: 0, ...handlers }, this.#rows);
    const keys = Object.entries(LEGEND).map(([kind, words]) => el("li", { "data-kind": kind }, words));
    const unspoken = { "aria-hidden": "true" };
    this.node = el(".timeline", el(".axis", unspoken, this.#axis), this.#tree, el("ul.legend", unspoken, keys));
    this.node.style.setProperty("--row", `${ROW_PX}px`);
    this.node.style.setProperty("--rows-in-view", ROWS_IN_VIEW);
  }

  focus() {
    this.#tree.focus({ preventScroll: true });
  }

  render(seconds) {
    const { trace, isActive } = this.#run;
    const tree = this.#tree;
    this.#seconds = seconds;
    this.node.classList.toggle("live", isActive);
    if (trace.items.size !== this.#itemCount) {
      const wasAtEnd = tree.scrollHeight - tree.scrollTop - tree.clientHeight < ROW_PX;
      this.#list();
      if (isActive && wasAtEnd) tree.scrollTop = tree.scrollHeight;
    }
    const step = tickStep(seconds);
    // A live axis grows a step at a time, so that the bars do not creep.
    const whole = trace.isLive ? (Math.floor(seconds / step) + 1) * step : Math.max(seconds, 0.001);
    this.node.style.setProperty("--whole", whole);
    this.#showAxis([step, whole], () => ticks(step, whole));
    this.#draw();
  }

  #list() {
    const { root, items } = this.#run.trace;
    this.#itemCount = items.size;
    this.#items = root ? walk(root, (item) => this.#folded.has(item)) : [];
    this.#current ??= root;
    this.#rows.style.height = `${this.#items.length * ROW_PX}px`;
  }

  #draw() {
    const first = Math.max(0, Math.floor(this.#tree.scrollTop / ROW_PX) - SPARE_ROWS);
    const shown = this.#items.slice(first, first + ROWS_IN_VIEW + 2 * SPARE_ROWS);
    const rows = this.#rowsFor(shown);
    shown.forEach((item, index) => {
      const standing = { isFolded: this.#folded.has(item), isCurrent: item === this.#current, now: this.#seconds };
      updateRow(rows[index], item, this.#run, standing);
    });
    this.#rows.style.paddingTop = `${first * ROW_PX}px`;
    arrange(this.#rows, rows);
    setAttribute(this.#tree, "aria-activedescendant", rows[shown.indexOf(this.#current)]?.id);
  }

  #row(item) {
    const row = timelineRow(item);
    row.addEventListener("click", ({ target }) => {
      this.#moveTo(item);
      if (target.closest(".fold") && item.children.length) this.#fold(item, !this.#folded.has(item));
      else this.#inspect(item.number);
    });
    return row;
  }

  #onKey(event) {
    const item = this.#current;
    if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
    const isOpen = item.children.length > 0 && !this.#folded.has(item);
    if (event.key in KEY_STEPS) {
      const index = this.#items.indexOf(item) + KEY_STEPS[event.key];
      this.#moveTo(this.#items[Math.max(0, Math.min(index, this.#items.length - 1))]);
    } else if (event.key === "ArrowLeft") {
      if (isOpen) this.#fold(item, true);
      else this.#moveTo(item.parent ?? item);
    } else if (event.key === "ArrowRight") {
      if (isOpen) this.#moveTo(item.children[0]);
      else this.#fold(item, false);
    } else if (event.key === "Enter" || event.key === " ") this.#inspect(item.number);
    else return;
    event.preventDefault();
  }

  #fold(item, isFolded) {
    if (isFolded) this.#folded.add(item);
    else this.#folded.delete(item);
    this.#list();
    this.#draw();
  }

  #moveTo(item) {
    const tree = this.#tree;
    const top = this.#items.indexOf(item) * ROW_PX;
    this.#current = item;
    tree.scrollTop = Math.min(top, Math.max(tree.scrollTop, top + ROW_PX - tree.clientHeight));
    this.#draw();
    this.#rows.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }
}

/** A round number of seconds that gives at most four ticks. */
function tickStep(seconds) {
  const round = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800];
  return round.find((step) => seconds < step * 4) ?? Math.ceil(seconds / 4 / 3600) * 3600;
}

function ticks(step, whole) {
  const [unit, size] = step >= 3600 ? ["h", 3600] : step >= 60 ? ["m", 60] : ["s", 1];
  return Array.from({ length: Math.floor(whole / step + 1e-9) + 1 }, (_, index) => {
    const tick = el("span", index ? `${Number(((index * step) / size).toFixed(2))}${unit}` : "0");
    tick.style.left = `${((index * step) / whole) * 100}%`;
    return tick;
  });
}
