// The only place where a string is parsed as markup. The server has made it safe already. It is still parsed into
// a document that runs and loads nothing, and only what is listed here is copied out.

import { el } from "./dom.js";
import { SVG } from "./icons.js";

const REPORT_TAGS = new Set(
  "p br hr h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong s table thead tbody tr th td".split(" "),
);
const PICTURE_TAGS = new Set("svg rect text path polygon".split(" "));
const PICTURE_ATTRIBUTES = new Set(
  `class viewBox x y width height rx d points text-anchor font-size font-weight fill-opacity
   stroke-width stroke-dasharray data-path`.split(/\s+/),
);

export function reportNodes(html) {
  return [...new DOMParser().parseFromString(html, "text/html").body.childNodes].flatMap(copyReport);
}

function copyReport(node) {
  if (node.nodeType === Node.TEXT_NODE) return [document.createTextNode(node.data)];
  if (node.nodeType !== Node.ELEMENT_NODE) return [];
  const children = [...node.childNodes].flatMap(copyReport);
  if (node.localName === "a") return [linkOut(node.getAttribute("href"), children)];
  if (!REPORT_TAGS.has(node.localName)) return children;
  const copy = el(
    node.localName,
    { start: node.getAttribute("start"), "data-align": node.getAttribute("align") },
    children,
  );
  return [node.localName === "table" ? el(".scrolls", { tabindex: 0 }, copy) : copy];
}

/** A link, if the address is on the web. */
export function linkOut(address, content) {
  if (!/^https?:\/\//i.test(address)) return el("span", content);
  return el("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, content);
}

/** The picture's own style sheet is dropped: the console's has its colours, for the theme that the user chose. */
export function pictureNode(svg) {
  const unstyled = svg.replace(/<style>.*?<\/style>/s, "");
  return copyPicture(new DOMParser().parseFromString(unstyled, "image/svg+xml").documentElement);
}

function copyPicture(node) {
  const copy = document.createElementNS(SVG, node.localName);
  for (const { name, value } of node.attributes) if (PICTURE_ATTRIBUTES.has(name)) copy.setAttribute(name, value);
  if (node.localName === "text") copy.textContent = node.textContent;
  copy.append(...[...node.children].filter((child) => PICTURE_TAGS.has(child.localName)).map(copyPicture));
  return copy;
}
