// Forms that send something to the server.

import { el, isComposing, setText } from "./dom.js";

/** While `send` is under way the form takes no second submit. If it throws, the form says why. */
export function actionForm(selector, send, ...content) {
  const problem = el("p.problem", { role: "alert" });
  const form = el(`form${selector}`, content, problem);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    setText(problem, "");
    try {
      await send(event.submitter?.value);
    } catch (error) {
      setText(problem, error.message);
    } finally {
      form.ariaBusy = "false";
    }
  });
  return form;
}

/** `choice` is what the form's `send` is given. */
export function submitButton(label, look = "primary", choice = null) {
  // The second half of a double click could land on the next request's button.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  return el(`button.button.${look}`, { type: "submit", value: choice, onclick }, label);
}

export function field(label, control) {
  return el("label.field", el("span", label), control);
}

/** It grows with its text. With `enterSends`, Enter submits and Shift+Enter starts a line. */
export function textArea({ value = "", enterSends = false, ...attributes } = {}) {
  const area = el("textarea", { rows: Math.min(12, value.split("\n").length), dir: "auto", ...attributes }, value);
  area.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    // A keyboard on a screen has no Shift+Enter, so there Enter starts a line.
    if (event.ctrlKey || event.metaKey || (enterSends && !matchMedia("(pointer: coarse)").matches)) {
      event.preventDefault();
      area.form.requestSubmit();
    }
  });
  return area;
}
