import { memo } from "react";
import { highlight, type Token } from "../text/highlight.ts";
import { Tokens } from "../text/tokens.tsx";
import type { Hunk, Line } from "./patch.ts";

/** Lines are coloured a block at a time, as they come into view. */
const blockLines = 80;
const maxLineChars = 5000;

const coloured = new WeakMap<Hunk, Map<Line, Token[]>>();

function tokensOf(line: Line): Token[] {
  const { hunk, index } = line;
  const known = coloured.get(hunk) ?? new Map<Line, Token[]>();
  coloured.set(hunk, known);
  if (!known.has(line)) {
    const start = index - (index % blockLines);
    const side = hunk.lines
      .slice(start, start + blockLines)
      .filter(({ sign }) => sign !== (line.sign === "-" ? "+" : "-"));
    const tokens = highlight(
      side.map(({ text }) => text).join("\n"),
      hunk.path.split(/[./]/).at(-1)?.toLowerCase() ?? "",
    );
    for (const [place, one] of side.entries()) if (!known.has(one)) known.set(one, tokens[place] ?? []);
  }
  return known.get(line) ?? [];
}

const backgrounds = { " ": "", "+": "bg-added", "-": "bg-deleted" };

const numbered = { both: ["old", "new"], old: ["old"], new: ["new"], none: [] } as const;

type LineProps = { line?: Line; sides: keyof typeof numbered; onComment?(line: Line): void };

export const DiffLine = memo(function DiffLine({ line, sides, onComment }: LineProps) {
  if (!line) return <div className="bg-wash" />;
  const { sign, text } = line;
  const gutter = (
    <>
      {numbered[sides].map((side) => (
        <span key={side} className="min-w-7 sm:min-w-9 whitespace-nowrap pl-1 text-right text-[11px] text-dim">
          {line[side]}
        </span>
      ))}
      <span className={`w-6 text-center ${sign === "+" ? "text-good" : "text-bad"}`}>{sign}</span>
    </>
  );
  return (
    <div className={`code flex min-w-0 ${backgrounds[sign]}`}>
      {onComment ? (
        <button
          type="button"
          aria-label={`Comment on ${sign === "-" ? "deleted " : ""}line ${line.new ?? line.old}`}
          onClick={() => onComment(line)}
          className="gutter"
        >
          {gutter}
        </button>
      ) : (
        <span className="gutter">{gutter}</span>
      )}
      <span className="min-w-0 flex-1 pr-2">
        {text.length > maxLineChars ? (
          `${text.slice(0, maxLineChars)}… (${text.length - maxLineChars} more characters)`
        ) : (
          <Tokens tokens={tokensOf(line)} />
        )}
      </span>
    </div>
  );
});
