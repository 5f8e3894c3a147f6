// Asks for the server's token.

import { api } from "../data/api.js";
import { forgetToken, keepToken, tokenIn } from "../data/token.js";
import { el } from "../ui/dom.js";
import { actionForm, field, submitButton } from "../ui/forms.js";

const REFUSED = "The server refused this token.";

/** `onEntered` gets the team, once a token has worked. */
export function signIn(notice, onEntered) {
  const input = el("input", { type: "password", required: true, autocomplete: "off", spellcheck: "false" });
  const remember = el("input", { type: "checkbox" });
  const send = async () => {
    const given = tokenIn(input.value.trim()) ?? input.value.trim();
    // No header can carry other characters.
    if (!/^[!-~]+$/.test(given)) throw new Error(REFUSED);
    keepToken(given, { remember: remember.checked });
    try {
      onEntered(await api.team());
    } catch (error) {
      forgetToken();
      input.select();
      throw error.status === 401 ? new Error(REFUSED) : error;
    }
  };
  const help = [
    "Paste the link that ",
    el("code", "teamgraph serve"),
    " printed, or the value of ",
    el("code", "TEAMGRAPH_TOKEN"),
    ".",
  ];
  const form = actionForm(
    ".card.stack",
    send,
    el("img", { src: "console/icon.svg", alt: "" }),
    el("h1", "Open the console"),
    el("p.muted", help),
    notice && el("p.notice", notice),
    field("Token", input),
    el("label.check", remember, "Remember it on this device"),
    submitButton("Continue"),
  );
  return { node: el("main.sign-in", form), focus: () => input.focus() };
}
