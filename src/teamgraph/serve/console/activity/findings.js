// The faults that the diagnosis found, each leading to the calls that show it.

import { button, el } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { describe } from "./wording.js";

const MOST_FINDINGS = 50;
const MOST_PLACES = 6;

export function findingList(findings, trace, inspect, otherwise) {
  if (!findings.length) return otherwise && el("p.all-clear", icon("check"), otherwise);
  const place = (number) =>
    trace.items.has(number) &&
    button(`#${number} ${describe(trace.items.get(number))[0]}`, () => inspect(number), { look: "link" });
  const shown = findings.slice(0, MOST_FINDINGS).map(({ rule, problem, advice, events }) => {
    const places = el(".actions", events.slice(0, MOST_PLACES).map(place), more(events.length - MOST_PLACES));
    return el(
      "li.card.request",
      el("p.eyebrow", rule),
      el("p", withCode(problem)),
      el("p.muted", withCode(advice)),
      places,
    );
  });
  return [el("ul.findings", shown), more(findings.length - MOST_FINDINGS)];
}

function more(number) {
  return number > 0 && el("span.muted", `and ${count(number)} more`);
}

/** The library's sentences put names between backticks. */
export function withCode(sentence) {
  return sentence.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? el("code", piece) : piece));
}
