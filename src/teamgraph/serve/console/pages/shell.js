// The frame around the pages, and which page an address shows.

import { Conversation } from "../conversation/conversation.js";
import { connection } from "../data/api.js";
import { runsChanged } from "../data/polling.js";
import { button, el, fill, iconButton, prose, setAttribute, setText } from "../ui/dom.js";
import { pastRuns } from "./history.js";
import { inbox } from "./inbox.js";
import { Sidebar } from "./sidebar.js";

export class Shell {
  #main = el("main", { tabindex: -1 });
  #waiting = el("a.count", { href: "#/inbox" });
  #menuButton = iconButton("menu", "Menu", () => this.#showMenu(true));
  #leaving = new AbortController();
  #team;
  #sidebar;
  #page;

  constructor(team, signal, onSignOut) {
    this.#team = team;
    this.#sidebar = new Sidebar(team, signal, {
      currentThread: () => this.#page?.thread,
      onWaiting: (number) => this.#showWaiting(number),
      onSignOut,
    });
    const offline = el(".offline", { role: "status" });
    const bar = el("header.top-bar", this.#menuButton, prose("strong.grow", team.name), this.#waiting);
    const skip = button("Skip to the page", () => this.#main.focus(), { look: "skip" });
    const scrim = el(".scrim", { onclick: () => this.#showMenu(false) });
    this.node = el(".shell", skip, this.#sidebar.node, scrim, el(".stage", bar, offline, this.#main));

    const on = (target, kind, handle) => target.addEventListener(kind, handle, { signal });
    on(connection, "lost", () => setText(offline, "The server cannot be reached. Trying again…"));
    on(connection, "found", () => {
      if (offline.textContent) runsChanged();
      setText(offline, "");
    });
    on(window, "hashchange", () => this.route());
    on(matchMedia("(width < 1100px)"), "change", () => this.#showMenu(false));
    on(this.#sidebar.node, "click", ({ target }) => target.closest("a") && this.#showMenu(false));
    on(this.#sidebar.node, "keydown", ({ key }) => key === "Escape" && this.#showMenu(false));
    signal.addEventListener("abort", () => this.#leaving.abort());
    this.#showWaiting(0);
  }

  route() {
    const [, name, id] = location.hash.split("/");
    const runId = name === "runs" && id ? id : null;
    if (runId && this.#page?.select?.(runId)) return;
    this.#leaving.abort();
    const { signal } = (this.#leaving = new AbortController());
    if (name === "inbox") this.#page = inbox(this.#team, signal);
    else if (name === "runs" && !runId) this.#page = pastRuns(signal);
    else this.#page = new Conversation(this.#team, runId, signal);
    fill(this.#main, this.#page.node);
    this.#sidebar.markCurrent();
    this.#page.focus();
  }

  #showWaiting(number) {
    document.title = `${number ? `(${number}) ` : ""}${this.#team.name} · teamgraph`;
    setText(this.#waiting, number ? `${number} waiting` : "");
  }

  /** On a narrow screen the sidebar is a menu over the page. */
  #showMenu(isOpen) {
    if (isOpen === this.node.classList.contains("menu-open")) return;
    this.node.classList.toggle("menu-open", isOpen);
    this.#main.parentElement.inert = isOpen;
    setAttribute(this.#menuButton, "aria-expanded", String(isOpen));
    (isOpen ? this.#sidebar.node.querySelector("a") : this.#menuButton).focus();
  }
}
