// The box in which the user asks.

import { api } from "../data/api.js";
import { thisTab } from "../data/storage.js";
import { el, setText } from "../ui/dom.js";
import { actionForm, textArea } from "../ui/forms.js";
import { icon } from "../ui/icons.js";

export class Composer {
  #hint = el("p.hint");
  #sendButton = el("button.send", { type: "submit", "aria-label": "Send", title: "Send" }, icon("send"));
  #attempt = null;
  #isHeld = false;

  /** With no `thread` it starts one. `onStarted` gets the new run. */
  constructor(thread, onStarted) {
    const draft = `draft:${thread ?? ""}`;
    this.input = textArea({
      value: thisTab.get(draft) ?? "",
      enterSends: true,
      "aria-label": "Message",
      placeholder: thread ? "Ask a follow-up" : "Ask the team",
      oninput: () => thisTab.set(draft, this.input.value),
    });
    const send = async () => {
      const typed = this.input.value;
      if (!typed.trim() || this.#isHeld) return;
      const record = await api.start(typed.trim(), thread, this.#keyFor(typed));
      this.#attempt = null;
      // What was typed while the message was on its way stays.
      if (this.input.value.startsWith(typed)) this.input.value = this.input.value.slice(typed.length);
      thisTab.set(draft, this.input.value);
      onStarted(record);
    };
    this.node = actionForm(".composer", send, el(".composer-box", this.input, this.#sendButton), this.#hint);
    this.after(null);
  }

  /** Says what a message would mean after a run with this status. */
  after(status) {
    this.#isHeld = status === "running" || status === "queued";
    this.#sendButton.disabled = this.#isHeld;
    const closes = status === "paused" || status === "failed";
    this.#hint.classList.toggle("keys", !closes && !this.#isHeld);
    if (this.#isHeld) setText(this.#hint, "You can send this when the team has finished.");
    else if (closes) setText(this.#hint, `A new message closes the ${status} run for good.`);
    else setText(this.#hint, "Enter sends. Shift+Enter starts a new line.");
  }

  /** A message that is sent again after a lost answer has the same key, so it starts one run. */
  #keyFor(text) {
    if (this.#attempt?.text !== text)
      this.#attempt = { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    return this.#attempt.key;
  }
}
