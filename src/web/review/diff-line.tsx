import { memo } from "react";
import { useStore } from "../state/store.ts";
import { type Colours, coloursOf } from "../text/colours.ts";
import { Tokens } from "../text/tokens.tsx";
import type { Line } from "./patch.ts";

/** Lines are coloured a block at a time, as they come into view. */
const blockLines = 80;
const maxLineChars = 5000;

const places = new WeakMap<Line, { colours: Colours; row: number }>();

/** Where a line's colours will be: in those of its block, as the old or the new file has it. */
function placeOf(line: Line) {
  const known = places.get(line);
  if (known) return known;
  const { hunk, index } = line;
  const start = index - (index % blockLines);
  const side = hunk.lines
    .slice(start, start + blockLines)
    .filter(({ sign }) => sign !== (line.sign === "-" ? "+" : "-"));
  const extension = hunk.path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  const colours = coloursOf(side.map(({ text }) => text).join("\n"), extension);
  for (const [row, one] of side.entries()) if (!places.has(one)) places.set(one, { colours, row });
  return { colours, row: side.indexOf(line) };
}

function Code({ line }: { line: Line }) {
  const { colours, row } = placeOf(line);
  return <Tokens tokens={useStore(colours)?.[row] ?? [{ text: line.text }]} />;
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
          <Code line={line} />
        )}
      </span>
    </div>
  );
});
