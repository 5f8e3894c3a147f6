// How a run is going, or went: its figures, the team's graph, the timeline and the diagnosis.

import { serverNow } from "../data/api.js";
import { thisDevice } from "../data/storage.js";
import { button, el, fill, prose, slot } from "../ui/dom.js";
import { count, dollars, duration, plural } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { figures } from "../ui/parts.js";
import { findingList } from "./findings.js";
import { Graph } from "./graph.js";
import { Inspector } from "./inspector.js";
import { Timeline } from "./timeline.js";

// Bars of work in progress grow between events too.
const TICK_MS = 100;

export class Activity {
  #run = null;
  #figures = el(".totals");
  #timelineHolder = el(
    "div",
    el("p.muted", "Each step appears here as it happens. Open one to see what the agent saw."),
  );
  #analysis = el("div");
  #showFigures = slot(this.#figures);
  #inspector = new Inspector();
  #graph;
  #timeline;
  #analysed;
  #renderedAt = 0;

  constructor(team, signal) {
    this.#graph = new Graph(team, signal);
    const panels = [panel("Team", this.#graph.node), panel("Timeline", this.#timelineHolder), this.#analysis];
    this.node = el("section.activity", { "aria-label": "Activity" }, this.#figures, panels, this.#inspector.node);
    const sizes = new ResizeObserver(() => requestAnimationFrame(() => this.#measureRoom()));
    for (const node of [this.node, this.#figures, panels[0]]) sizes.observe(node);
    const ticking = setInterval(() => {
      if (this.#run?.trace.isLive && !document.hidden && performance.now() - this.#renderedAt > TICK_MS / 2)
        this.#render();
    }, TICK_MS);
    signal.addEventListener("abort", () => {
      clearInterval(ticking);
      sizes.disconnect();
    });
  }

  show(run) {
    if (run === this.#run) return;
    this.#run?.removeEventListener("change", this.#render);
    run.addEventListener("change", this.#render);
    this.#run = run;
    this.#timeline = new Timeline(run, this.#inspect);
    fill(this.#timelineHolder, this.#timeline.node);
    this.#render();
  }

  focus() {
    this.#timeline.focus();
  }

  #measureRoom() {
    this.node.style.setProperty("--room", `${this.node.clientHeight - this.#timelineHolder.offsetTop}px`);
  }

  /** The diagnosis is far down the pane, so its findings are announced at the top. */
  #findingsButton(number) {
    const reveal = () => {
      const diagnosis = this.#analysis.querySelector("details");
      diagnosis.open = true;
      diagnosis.querySelector("summary").focus({ preventScroll: true });
      diagnosis.scrollIntoView();
    };
    return button(plural(number, "finding"), reveal, { look: "quiet", symbol: "alert" });
  }

  #inspect = (number) => this.#inspector.open(this.#run, number);

  #render = () => {
    const { trace, record, analysis, isActive } = this.#run;
    const seconds = trace.secondsAt(serverNow());
    const shown = [
      ["Time", duration(seconds)],
      ["Model calls", count(trace.usage.calls)],
      ["Tokens", count(trace.usage.input_tokens + trace.usage.output_tokens)],
      ["Cost", dollars(isActive ? trace.usage.cost || undefined : record.usage?.cost)],
    ];
    const found = analysis?.findings.length;
    this.#showFigures([shown, found], () => [figures(shown), found > 0 && this.#findingsButton(found)]);
    this.#graph.light(trace);
    this.#timeline.render(seconds);
    this.#inspector.render();
    if (analysis !== this.#analysed) fill(this.#analysis, analysis && this.#analysisPanels(analysis));
    this.#analysed = analysis;
    this.#renderedAt = performance.now();
  };

  #analysisPanels({ findings, agents }) {
    const diagnosis = findingList(findings, this.#run.trace, this.#inspect, "None of the common faults was found.");
    return [panel("Diagnosis", diagnosis), Object.keys(agents).length > 0 && panel("Spending", spending(agents))];
  }
}

/** It stays folded, if the user folds it. */
function panel(title, content) {
  const setting = `folded:${title}`;
  const ontoggle = ({ target }) => thisDevice.set(setting, target.open ? null : "yes");
  const summary = el("summary", icon("chevron"), el("h2", title));
  return el("details.panel", { open: !thisDevice.get(setting), ontoggle }, summary, content);
}

function spending(agents) {
  const head = ["Member", "Calls", "In", "Out", "Cost", "Time"].map((name) => el("th", { scope: "col" }, name));
  const rows = Object.entries(agents).map(([name, each]) => {
    const counts = [each.calls, each.input_tokens, each.output_tokens].map(count);
    const cells = [...counts, dollars(each.cost), duration(each.model_seconds + each.tool_seconds)];
    return el(
      "tr",
      prose("th", name),
      cells.map((cell) => el("td", cell)),
    );
  });
  return el(".scrolls", el("table.spending", el("thead", el("tr", head)), el("tbody", rows)));
}
