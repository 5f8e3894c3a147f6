// Numbers, times and values as people read them.

const NUMBERS = new Intl.NumberFormat("en");

export function count(number) {
  return NUMBERS.format(number);
}

export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${whole % 60}s`;
  return `${Math.floor(whole / 3600)}h ${Math.floor((whole % 3600) / 60)}m`;
}

/** `null` is a model with no known price; `undefined` is a cost that is not worked out yet. */
export function dollars(cost) {
  if (cost == null) return cost === null ? "Unknown" : "–";
  if (cost > 0 && cost < 0.00005) return "<$0.0001";
  return `$${cost.toFixed(cost === 0 || cost >= 1 ? 2 : 4)}`;
}

export function moment(time) {
  const date = new Date(time);
  const today = new Date();
  const day = date.toDateString() === today.toDateString() ? {} : { month: "short", day: "numeric" };
  const year = date.getFullYear() === today.getFullYear() ? {} : { year: "numeric" };
  return date.toLocaleString(undefined, { ...year, ...day, hour: "numeric", minute: "2-digit" });
}

export function asText(value) {
  return typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
}

export function brief(value, width = 160) {
  const line = asText(value)
    .slice(0, width * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

/** Control and direction characters could make a call look like another to the person who approves it. */
export function spelledOut(text) {
  const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g;
  return text.replace(hidden, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
