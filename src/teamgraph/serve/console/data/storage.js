// What the browser remembers. Where storage is blocked, it lasts until the page is left.

const fallback = new Map();

function shelf(kind) {
  // One origin can mount several teams.
  const keyOf = (name) => `teamgraph:${location.pathname}:${name}`;
  return {
    get(name) {
      try {
        return window[kind].getItem(keyOf(name));
      } catch {
        return fallback.get(kind + name) ?? null;
      }
    },
    set(name, value) {
      try {
        if (value) window[kind].setItem(keyOf(name), value);
        else window[kind].removeItem(keyOf(name));
      } catch {
        fallback.set(kind + name, value);
      }
    },
  };
}

export const thisTab = shelf("sessionStorage");
export const thisDevice = shelf("localStorage");
