// Starts the console, or asks for the token.

import { api, connection } from "./data/api.js";
import { forgetToken, takeTokenFromAddress, token } from "./data/token.js";
import { Shell } from "./pages/shell.js";
import { signIn } from "./pages/sign-in.js";
import { fill } from "./ui/dom.js";
import { emptyState } from "./ui/parts.js";
import { applyTheme } from "./ui/theme.js";

const RETRY_MS = 2000;
const REFUSED = "The server refused the token. Unless one is set, it makes a new one each time it starts.";

let signedIn = null;

function enter(team) {
  signedIn?.abort();
  signedIn = new AbortController();
  const shell = new Shell(team, signedIn.signal, () => leave());
  fill(document.body, shell.node);
  shell.route();
}

function leave(notice) {
  signedIn?.abort();
  signedIn = null;
  forgetToken();
  document.title = "teamgraph";
  const page = signIn(notice, enter);
  fill(document.body, page.node);
  page.focus();
}

async function start() {
  if (!token()) return leave();
  const team = await api.team().catch((error) => {
    if (error.status === 401) return leave(REFUSED);
    fill(document.body, emptyState("alert", "The console cannot start", error.message));
    if (error.isPassing) setTimeout(start, RETRY_MS);
  });
  if (team) enter(team);
}

connection.addEventListener("refused", () => signedIn && leave(REFUSED));
// A link that is pasted into an open tab changes only the fragment, and loads nothing.
addEventListener("hashchange", () => takeTokenFromAddress() && start());
applyTheme();
takeTokenFromAddress();
start();
