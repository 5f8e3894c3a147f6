// Reading with a reviver is many times slower, so long fractions must not match.
const LONG_WHOLE_NUMBER = /(?<![\w.])\d{16}/;

/** Keeps every digit of a long whole number, such as an account's, which JavaScript would round. */
export function parseJson(text) {
  if (!JSON.rawJSON || !LONG_WHOLE_NUMBER.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? JSON.rawJSON(source) : value,
  );
}

export function isRecord(value) {
  return value?.constructor === Object;
}
