import { closeSync, openSync, readSync } from "node:fs";

export const maxLineBytes = 64 * 1024 * 1024;
const chunkBytes = 256 * 1024;
const newline = 0x0a;

/** `text` is null for a line over the limit. `end` is how far into the file it reaches, in bytes. */
type Line = { text: string | null; end: number };

/** The file's lines that are not blank. A line is measured before it is read, so an overlong one costs no memory. */
export function* readLines(path: string): Generator<Line> {
  const handle = openSync(path, "r");
  const chunk = Buffer.allocUnsafe(chunkBytes);
  let chunkStart = 0;
  let lineStart = 0;
  const bytesUpTo = (end: number) => {
    if (lineStart >= chunkStart) return chunk.subarray(lineStart - chunkStart, end - chunkStart);
    const whole = Buffer.allocUnsafe(end - lineStart);
    return whole.subarray(0, readSync(handle, whole, 0, whole.length, lineStart));
  };
  function* lineUpTo(end: number): Generator<Line> {
    // trim() also takes off a byte order mark and a carriage return.
    const text = end - lineStart > maxLineBytes ? null : bytesUpTo(end).toString().trim();
    lineStart = end + 1;
    if (text !== "") yield { text, end };
  }
  try {
    for (;;) {
      const filled = chunk.subarray(0, readSync(handle, chunk, 0, chunkBytes, chunkStart));
      if (filled.length === 0) break;
      for (let at = filled.indexOf(newline); at !== -1; at = filled.indexOf(newline, at + 1)) {
        yield* lineUpTo(chunkStart + at);
      }
      chunkStart += filled.length;
    }
    if (lineStart < chunkStart) yield* lineUpTo(chunkStart);
  } finally {
    closeSync(handle);
  }
}
