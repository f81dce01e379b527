import type { FileDiff } from "../../contract/workspace.ts";
import { type Comment, isAbout } from "./notes.ts";
import { type Hunk, hunksOf, type Line, type Pair, pairsOf } from "./patch.ts";

type Content =
  | { type: "file"; isOpen: boolean }
  | { type: "note"; text: string }
  | { type: "line"; line: Line }
  | { type: "pair"; pair: Pair }
  | { type: "comment"; comment: Comment; isOutdated: boolean };

/** A diff is drawn as one flat list, so that only what is in view costs anything. */
export type DiffRow = Content & { file: FileDiff; key: string };

const parsed = new WeakMap<FileDiff, Hunk[]>();

function whyNoLines({ omitted, added, change, patch }: FileDiff): string {
  if (omitted) return `Not shown: ${omitted}.`;
  if (added === null) return "A binary file.";
  if (patch?.includes("\nold mode ")) return "Only its mode changed.";
  return change === "renamed" ? "Its content is the same." : "An empty file.";
}

export function rowsOfFile(file: FileDiff, isOpen: boolean, isSplit: boolean, comments: Comment[]): DiffRow[] {
  const header: DiffRow = { type: "file", isOpen, file, key: file.path };
  if (!isOpen) return [header];
  const hunks = parsed.get(file) ?? hunksOf(file.patch ?? "", file.path);
  parsed.set(file, hunks);
  const rows: DiffRow[] = [];
  const unplaced = new Set(comments);
  const commentRow = (comment: Comment, isOutdated: boolean): DiffRow => ({
    type: "comment",
    comment,
    isOutdated,
    file,
    key: comment.id,
  });
  let count = 0;
  function add(content: Content, lines: Pair = []) {
    rows.push({ ...content, file, key: `${count++} ${file.path}` });
    for (const comment of unplaced) {
      if (!lines.some((line) => line && isAbout(comment, line))) continue;
      rows.push(commentRow(comment, false));
      unplaced.delete(comment);
    }
  }
  if (hunks.length === 0) add({ type: "note", text: whyNoLines(file) });
  for (const hunk of hunks) {
    if (!/^@@ -[01][, ]/.test(hunk.header)) add({ type: "note", text: hunk.header });
    if (isSplit) for (const pair of pairsOf(hunk)) add({ type: "pair", pair }, pair);
    else for (const line of hunk.lines) add({ type: "line", line }, [line]);
  }
  return [header, ...[...unplaced].map((comment) => commentRow(comment, true)), ...rows];
}
