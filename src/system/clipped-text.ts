/** Room for the line that says what was cut. */
const noteBytes = 64;

/** Collects text of any length in bounded memory, keeping its start and its end. */
export class ClippedText {
  readonly #halfBytes: number;
  #head = "";
  #headBytes = 0;
  #tail: Buffer[] = [];
  #tailBytes = 0;
  #droppedBytes = 0;

  constructor(maxBytes: number) {
    this.#halfBytes = Math.floor((maxBytes - noteBytes) / 2);
  }

  /** The start, which later text never changes. */
  get head(): string {
    return this.#head;
  }

  /** Returns the part of `text` that went into the start. */
  add(text: string): string {
    const room = this.#tailBytes > 0 ? 0 : this.#halfBytes - this.#headBytes;
    const kept = Buffer.byteLength(text) <= room ? text : startOf(text, room);
    this.#head += kept;
    this.#headBytes += Buffer.byteLength(kept);
    if (kept.length < text.length) this.#addToTail(Buffer.from(text.slice(kept.length)));
    return kept;
  }

  toString(): string {
    const tail = Buffer.concat(this.#tail);
    let from = Math.max(0, tail.length - this.#halfBytes);
    // Never start in the middle of a character.
    while (((tail[from] ?? 0) & 0xc0) === 0x80) from++;
    const cut = this.#droppedBytes + from;
    return `${this.#head}${cut > 0 ? `\n[… ${cut} bytes cut …]\n` : ""}${tail.toString("utf8", from)}`;
  }

  #addToTail(bytes: Buffer): void {
    this.#tail.push(bytes);
    this.#tailBytes += bytes.length;
    if (this.#tailBytes < 2 * this.#halfBytes) return;
    const kept = Buffer.from(Buffer.concat(this.#tail).subarray(-this.#halfBytes));
    this.#droppedBytes += this.#tailBytes - kept.length;
    this.#tail = [kept];
    this.#tailBytes = kept.length;
  }
}

function startOf(text: string, maxBytes: number): string {
  return maxBytes <= 0 ? "" : text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

export function clip(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const clipped = new ClippedText(maxBytes);
  clipped.add(text);
  return clipped.toString();
}
