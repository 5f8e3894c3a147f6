// The team's picture, with each member lit by what it is doing.

import { pathKey } from "../data/trace.js";
import { button, el, setAttribute } from "../ui/dom.js";
import { pictureNode } from "../ui/markup.js";
import { addOverview } from "./overview.js";

// Below this the names cannot be read, so the picture scrolls.
const SMALLEST_SCALE = 0.44;
const SMALLEST_WITH_DETAILS = 0.85;
const TALLEST_PX = 240;
const STATES = { working: "Working", waiting: "Waiting", done: "Done", failed: "Failed" };

export class Graph {
  #boxes = new Map();
  #frame;
  #picture;
  #sizeNames;
  #followed = null;
  #isFullSize = false;
  #sizeButton = button("Full size", () => this.#toggleSize(), { look: "link" });

  constructor(team, signal) {
    this.#picture = pictureNode(team.svg);
    this.#picture.setAttribute("role", "img");
    this.#picture.setAttribute("aria-label", `The members of ${team.name}`);
    for (const box of this.#picture.querySelectorAll("[data-path]")) {
      this.#boxes.set(pathKey(JSON.parse(box.dataset.path)), box);
    }
    this.#sizeNames = addOverview([...this.#boxes.values()]);
    this.#frame = el(".graph-frame", { tabindex: 0, role: "group", "aria-label": "Team" }, this.#picture);
    const keys = Object.entries(STATES).map(([state, words]) => el("li", { "data-state": state }, words));
    this.node = el(
      ".graph",
      this.#frame,
      el("footer", el("ul.legend", { "aria-hidden": "true" }, keys), this.#sizeButton),
    );
    const sizes = new ResizeObserver(() => requestAnimationFrame(() => this.#fit()));
    sizes.observe(this.node);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  light(trace) {
    const states = statesOf(trace);
    for (const [path, box] of this.#boxes) {
      setAttribute(box, "data-state", states.get(path));
    }
    const busy = [...this.#picture.querySelectorAll("[data-state=working], [data-state=waiting]")].at(-1);
    if (busy && busy !== this.#followed) this.#reveal(busy);
    this.#followed = busy;
  }

  #toggleSize() {
    this.#isFullSize = !this.#isFullSize;
    this.#fit();
  }

  #fit() {
    const { width, height } = this.#picture.viewBox.baseVal;
    const fitting = Math.max(SMALLEST_SCALE, Math.min(1, this.#frame.clientWidth / width, TALLEST_PX / height));
    const scale = this.#isFullSize ? 1 : fitting;
    this.node.dataset.view = this.#isFullSize ? "full" : scale < SMALLEST_WITH_DETAILS ? "overview" : "fitted";
    this.#sizeButton.hidden = fitting === 1;
    this.#sizeButton.textContent = this.#isFullSize ? "Fit" : "Full size";
    this.#sizeNames(scale);
    this.#picture.setAttribute("width", Math.floor(width * scale));
    this.#picture.setAttribute("height", Math.floor(height * scale));
  }

  /** `scrollIntoView` would move the panels around the picture too. */
  #reveal(box) {
    const [inner, outer] = [box.getBoundingClientRect(), this.#frame.getBoundingClientRect()];
    const offset = (start, end) =>
      inner[start] < outer[start] || inner[end] > outer[end] ? inner[start] - outer[start] - 12 : 0;
    this.#frame.scrollBy(offset("left", "right"), offset("top", "bottom"));
  }
}

/** A team whose members do the work is "leading", so that the light falls on them. */
function statesOf(trace) {
  const states = new Map([...trace.members].map(([path, span]) => [path, trace.stateOf(span)]));
  for (const { parent } of trace.open) if (parent) states.set(pathKey(parent.start.path), "leading");
  for (const span of trace.innermost()) states.set(pathKey(span.start.path), "working");
  for (const request of trace.waiting) states.set(pathKey(request.path), "waiting");
  return states;
}
