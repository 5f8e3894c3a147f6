// A run's answer, with each citation leading to its quotation.

import { isRecord } from "../data/json.js";
import { el, iconButton, languageOf, prose, setText } from "../ui/dom.js";
import { linkOut, reportNodes } from "../ui/markup.js";
import { argumentList, longText } from "../ui/parts.js";

const SOURCES_HEADING = /^(Sources|来源|來源)$/;

export function report({ answer, answer_html, output, sources }) {
  const body = el(".report", { dir: "auto", lang: languageOf(answer) });
  if (output !== null && typeof output === "object")
    body.append(isRecord(output) ? argumentList(output) : longText(output));
  else body.append(...reportNodes(answer_html));
  if (!answer.trim()) body.append(el("p.muted", "The answer is empty."));
  if (!sources.length) return body;
  const heading = takeSourceList(body) ?? "Sources";
  const cards = new Map(sources.map((source) => [source.n, sourceCard(source)]));
  linkCitations(body, cards);
  return [body, el("section.sources", prose("h3", heading), el("ol", [...cards.values()]))];
}

/** The text ends with its own list of the sources, which the cards replace. Gives that list's heading. */
function takeSourceList(body) {
  const list = body.lastElementChild;
  const heading = list?.previousElementSibling;
  if (list?.localName !== "ol" || !SOURCES_HEADING.test(heading?.textContent)) return null;
  list.remove();
  heading.remove();
  return heading.textContent;
}

function sourceCard({ n, path, location, quote, url }) {
  const place = [
    el("span.source-number", String(n)),
    linkOut(url, prose("strong", path)),
    prose("span.muted", location),
  ];
  return el("li.source", { tabindex: -1 }, el(".source-place", place), prose("blockquote.text", quote));
}

function linkCitations(body, cards) {
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest("code, a")) texts.push(walker.currentNode);
  for (const text of texts) {
    const pieces = text.data.split(/(\[\d+\])/).map((piece) => {
      const number = Number(/^\[(\d+)\]$/.exec(piece)?.[1]);
      return cards.has(number) ? citation(number, cards.get(number)) : piece;
    });
    text.replaceWith(...pieces);
  }
}

function citation(number, card) {
  const title = card.querySelector("blockquote").textContent.slice(0, 400);
  const attributes = { type: "button", "aria-label": `Source ${number}`, title, onclick: () => card.focus() };
  return el("button.citation", attributes, String(number));
}

/** The answer as it is being written. Only the server renders Markdown, so just its commonest marks are tidied. */
export function draftText(draft) {
  return draft.replace(/^#{1,6} /gm, "").replaceAll("**", "");
}

export function reportActions({ id, answer }) {
  const outcome = el("span.muted", { role: "status" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(answer);
      setText(outcome, "Copied");
    } catch {
      setText(outcome, "The browser does not allow copying here");
    }
    setTimeout(() => setText(outcome, ""), 3000);
  };
  const download = () => {
    const href = URL.createObjectURL(new Blob([answer], { type: "text/markdown" }));
    el("a", { href, download: `${id}.md` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  };
  return [
    outcome,
    iconButton("copy", "Copy as Markdown", copy),
    iconButton("download", "Download as Markdown", download),
  ];
}
