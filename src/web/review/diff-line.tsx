import { Plus } from "lucide-react";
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

type LineProps = { line?: Line; numbers: ("old" | "new")[]; onComment?(line: Line): void };

export function DiffLine({ line, numbers, onComment }: LineProps) {
  if (!line) return <div className="bg-wash" />;
  const { sign, text } = line;
  return (
    <div className={`group/line code relative flex min-w-0 ${backgrounds[sign]}`}>
      {numbers.map((side) => (
        <span
          key={side}
          className="min-w-9 shrink-0 select-none whitespace-nowrap pl-1 text-right text-[11px] text-dim"
        >
          {line[side]}
        </span>
      ))}
      <span className={`w-6 shrink-0 select-none text-center ${sign === "+" ? "text-good" : "text-bad"}`}>{sign}</span>
      <span className="min-w-0 flex-1 pr-2">
        {text.length > maxLineChars ? (
          `${text.slice(0, maxLineChars)}… (${text.length - maxLineChars} more characters)`
        ) : (
          <Tokens tokens={tokensOf(line)} />
        )}
      </span>
      {onComment && (
        <button
          type="button"
          aria-label={`Comment on ${sign === "-" ? "deleted " : ""}line ${line.new ?? line.old}`}
          onClick={() => onComment(line)}
          style={{ width: `${numbers.length * 2.25 + 1.5}rem` }}
          className="absolute top-0 left-0 flex h-5 items-center justify-end pr-0.5 opacity-0 focus-visible:opacity-100 group-hover/line:opacity-100"
        >
          <Plus className="size-4.5 rounded bg-fill p-0.5 text-white" />
        </button>
      )}
    </div>
  );
}
