/** Keeps every digit of a long whole number, such as an account's, which JavaScript would round. */
export function parseJson(text) {
  if (!JSON.rawJSON || !/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? JSON.rawJSON(source) : value,
  );
}

export function isRecord(value) {
  return value?.constructor === Object;
}
