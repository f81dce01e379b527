import { visible } from "../text/visible.ts";

export type Line = { sign: " " | "+" | "-"; text: string; old?: number; new?: number; hunk: Hunk; index: number };
export type Hunk = { header: string; path: string; lines: Line[] };

/** The hunks of one file's patch. */
export function hunksOf(patch: string, path: string): Hunk[] {
  const hunks: Hunk[] = [];
  let [old, next] = [0, 0];
  for (const raw of patch.split("\n")) {
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(raw);
    const hunk = hunks.at(-1);
    const sign = raw[0];
    if (header) {
      [old, next] = [Number(header[1]), Number(header[2])];
      hunks.push({ header: visible(raw.trimEnd()), path, lines: [] });
    } else if (raw.startsWith("diff --git ") && hunk) {
      // A file that changed its type has two patches, and the second's `---` and `+++` are no lines of it.
      return hunks.concat(hunksOf(patch.slice(patch.indexOf("\ndiff --git ") + 1), path));
    } else if (hunk && (sign === " " || sign === "+" || sign === "-")) {
      const numbers = { old: sign === "+" ? undefined : old++, new: sign === "-" ? undefined : next++ };
      hunk.lines.push({
        sign,
        text: visible(raw.slice(1).replace(/\r$/, "")),
        ...numbers,
        hunk,
        index: hunk.lines.length,
      });
    }
  }
  return hunks;
}

export type Pair = [before?: Line, after?: Line];

/** Side by side: each run of deleted lines faces the added ones that follow it. */
export function pairsOf({ lines }: Hunk): Pair[] {
  const pairs: Pair[] = [];
  let unmatched = 0;
  for (const line of lines) {
    if (line.sign === " ") unmatched = pairs.push([line, line]);
    else if (line.sign === "-") pairs.push([line]);
    else {
      pairs[unmatched] = [pairs[unmatched]?.[0], line];
      unmatched++;
    }
  }
  return pairs;
}
