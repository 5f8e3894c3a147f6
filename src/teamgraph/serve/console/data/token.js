import { thisDevice, thisTab } from "./storage.js";

export function token() {
  return thisTab.get("token") ?? thisDevice.get("token");
}

export function keepToken(value, { remember = false } = {}) {
  thisTab.set("token", value);
  if (remember) thisDevice.set("token", value);
}

export function forgetToken() {
  thisTab.set("token", null);
  thisDevice.set("token", null);
}

/** The token in a link such as the server prints, or `null`. */
export function tokenIn(link) {
  const found = /#token=(.+)$/.exec(link)?.[1] ?? null;
  try {
    return found && decodeURIComponent(found);
  } catch {
    return found;
  }
}

/** Takes it out of the address too, so that a copied link does not give it away. */
export function takeTokenFromAddress() {
  const found = tokenIn(location.hash);
  if (found) {
    keepToken(found);
    history.replaceState(null, "", "#/");
  }
  return Boolean(found);
}
