// Building the page. Strings become text nodes, so nothing that a model or a document says is read as markup.

import { icon } from "./icons.js";

/** `el("p.note", { onclick }, "text", node)`. Attributes are optional, and empty children are left out. */
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else setAttribute(node, name, value);
  }
  return fill(node, ...rest);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export function setAttribute(node, name, value) {
  const text = value === true ? "" : String(value);
  if (value === false || value == null) node.removeAttribute(name);
  else if (node.getAttribute(name) !== text) node.setAttribute(name, text);
}

/** Leaves equal text alone, which keeps a selection in it and spares screen readers a repeat. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Puts these nodes in this order. Those already in place are not moved, so they keep the focus. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
}

/** Gives `show(key, build)`, which fills the node only when the key has changed, and says whether it did. */
export function slot(node) {
  let shown;
  return (key, build) => {
    const next = JSON.stringify(key);
    if (next === shown) return false;
    shown = next;
    fill(node, build());
    return true;
  };
}

/** Gives `nodesFor(items)`, which builds each item's node once and forgets those that are gone. */
export function keyed(keyOf, build) {
  let nodes = new Map();
  return (items) => {
    nodes = new Map(items.map((item) => [keyOf(item), nodes.get(keyOf(item)) ?? build(item)]));
    return [...nodes.values()];
  };
}

export function button(label, onclick, { look = "plain", symbol } = {}) {
  return el(`button.button.${look}`, { type: "button", onclick }, symbol && icon(symbol), label);
}

export function iconButton(symbol, label, onclick) {
  return el("button.icon-button", { type: "button", "aria-label": label, title: label, onclick }, icon(symbol));
}

/** A browser picks Japanese shapes for Han characters on some systems, unless it is told the language. */
export function languageOf(text) {
  const start = text.slice(0, 2000);
  if (/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(start)) return "ja";
  return /\p{Script=Han}/u.test(start) ? "zh" : null;
}

export function prose(selector, text) {
  return el(selector, { dir: "auto", lang: languageOf(text) }, text);
}

/** Safari ends the composition before the key that confirms it, and marks that key only by its code. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}
