import { thisDevice } from "../data/storage.js";
import { button, setText } from "./dom.js";

const THEMES = ["system", "light", "dark"];

function chosen() {
  return THEMES.find((theme) => theme === thisDevice.get("theme")) ?? "system";
}

export function applyTheme() {
  document.documentElement.dataset.theme = chosen();
}

export function themeButton() {
  const label = document.createTextNode(`Theme: ${chosen()}`);
  const next = () => {
    thisDevice.set("theme", THEMES[(THEMES.indexOf(chosen()) + 1) % THEMES.length]);
    setText(label, `Theme: ${chosen()}`);
    applyTheme();
  };
  return button(label, next, { look: "quiet", symbol: "theme" });
}
