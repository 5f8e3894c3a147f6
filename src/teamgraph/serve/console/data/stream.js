// Server-sent events, read with fetch because EventSource cannot send a token.

import { ApiError, request } from "./api.js";
import { parseJson } from "./json.js";

// The server sends a comment after 10 s with nothing to say, so this much silence is a dead connection.
const LONGEST_SILENCE_MS = 30_000;

/** Calls `onEvent(event, id)` for each event, until the stream ends or falls silent. Throws if it breaks. */
export async function readEvents(path, { lastId, signal, onOpen, onEvent }) {
  const response = await request(path, { signal, headers: lastId ? { "Last-Event-ID": lastId } : {} });
  onOpen();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const watchdog = setTimeout(() => reader.cancel(), LONGEST_SILENCE_MS);
    const { value, done } = await reader
      .read()
      .catch(() => Promise.reject(new ApiError("The connection was lost.", 0)))
      .finally(() => clearTimeout(watchdog));
    if (done) return;
    const blocks = (unread + value).split(/\r?\n\r?\n/);
    unread = blocks.pop();
    for (const block of blocks) {
      const lines = block.split(/\r?\n/);
      const data = field(lines, "data").join("\n");
      if (data) onEvent(parseJson(data), field(lines, "id").at(-1));
    }
  }
}

function field(lines, name) {
  return lines.filter((line) => line.startsWith(`${name}:`)).map((line) => line.slice(name.length + 1).trimStart());
}
