import type { FileDiff } from "../../contract/workspace.ts";
import { saved } from "../state/store.ts";
import type { Line } from "./patch.ts";

/** `code` is the line as it was when the comment was written. */
export type Comment = { id: string; path: string; side: "old" | "new"; line: number; code: string; text: string };

export const commentsOf = (session: string) => saved<Comment[]>(`${session}.comments`, []);

/** For each viewed path, the fingerprint that its change had then. A file that changes again is unviewed again. */
export const viewedOf = (session: string) => saved<Record<string, number>>(`${session}.viewed`, {});

const fingerprints = new WeakMap<FileDiff, number>();

export function fingerprint(file: FileDiff): number {
  let hash = fingerprints.get(file);
  if (hash !== undefined) return hash;
  const text = file.patch ?? `${file.added} ${file.deleted}`;
  hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  fingerprints.set(file, hash);
  return hash;
}

export function newComment(line: Line): Comment {
  const side = line.sign === "-" ? "old" : "new";
  return { id: crypto.randomUUID(), path: line.hunk.path, side, line: line[side] ?? 0, code: line.text, text: "" };
}

export function isAbout({ side, line: number, code }: Comment, line: Line): boolean {
  return line[side] === number && line.text === code;
}

/** All the comments as the one message that the agent gets. */
export function toMessage(comments: Comment[]): string {
  const sorted = comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  const parts = sorted.map(
    ({ path, side, line, code, text }) =>
      `${path}:${line}${side === "old" ? " (a deleted line)" : ""}\n> ${code.trim().slice(0, 300)}\n${text.trim()}`,
  );
  return ["Please address these review comments on your changes.", ...parts].join("\n\n");
}
