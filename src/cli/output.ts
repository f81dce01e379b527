const styles = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Style = keyof typeof styles;

/** Text to show. Whatever it holds is made harmless when it is written, so colour can only come from `style`. */
export type Part = string | { text: string; style: Style };

const styled = (style: Style) => (text: string) => ({ text, style });
export const bold = styled("bold");
export const dim = styled("dim");
export const red = styled("red");
export const green = styled("green");
export const yellow = styled("yellow");
export const cyan = styled("cyan");

/** Control characters, and those that reorder the text around them. */
const dangerous = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;
const colourCodes = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, "g");

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Drops colour codes and shows every other control, since removing one could hide the text that it wraps. */
export function harmless(text: string): string {
  const picture = (control: string) => {
    const code = control.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : escaped(control);
  };
  return text.replace(colourCodes, "").replaceAll("\r\n", "\n").replace(dangerous, picture);
}

function textOf(part: Part): string {
  return typeof part === "string" ? part : part.text;
}

/** One of the two output streams. */
export class Output {
  readonly #colour: boolean;
  #atLineStart = true;

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.#colour = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  }

  write(...parts: Part[]): void {
    const paint = (part: Part) =>
      typeof part === "string" || !this.#colour
        ? harmless(textOf(part))
        : `\x1b[${styles[part.style]}m${harmless(part.text)}\x1b[0m`;
    const plain = parts.map(textOf).join("");
    if (!plain) return;
    this.stream.write(parts.map(paint).join(""));
    this.#atLineStart = plain.endsWith("\n");
  }

  line(...parts: Part[]): void {
    this.write(...parts, "\n");
  }

  lineWasEnded(): void {
    this.#atLineStart = true;
  }

  /** Ends the line that streamed text left open. */
  finishLine(): void {
    if (!this.#atLineStart) this.write("\n");
  }

  /** Aligned columns, one line a row. On a terminal the last column is cut to fit. */
  table(rows: Part[][], indent = ""): void {
    const oneLine = (part: Part) => harmless(textOf(part)).replaceAll("\n", "␊").replaceAll("\t", " ");
    const widths: number[] = [];
    for (const row of rows) {
      for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, oneLine(cell).length);
    }
    for (const row of rows) {
      const last = row.findLastIndex((cell) => textOf(cell) !== "");
      let room = (this.stream.columns || Number.POSITIVE_INFINITY) - indent.length;
      const cells = row.slice(0, last + 1).map((cell, column) => {
        const whole = oneLine(cell);
        const fitted = whole.length > Math.max(room, 30) ? `${whole.slice(0, Math.max(room, 30) - 1)}…` : whole;
        const text = column === last ? fitted : whole.padEnd(widths[column] ? widths[column] + 2 : 0);
        room -= text.length;
        return typeof cell === "string" ? text : { ...cell, text };
      });
      this.line(indent, ...cells);
    }
  }

  json(value: unknown): void {
    this.stream.write(`${JSON.stringify(value).replace(dangerous, escaped)}\n`);
  }
}
