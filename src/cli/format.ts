import type { ChangeSize } from "../contract/sessions.ts";
import { count } from "../contract/text.ts";

/** Enough of an id to type back. */
export function short(id: string): string {
  return id.slice(0, 8);
}

export function elapsed(since: string): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(since)) / 1000);
  if (seconds < 60) return `${Math.floor(seconds)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

export function changeSize(changes: ChangeSize | null): string {
  if (!changes?.files) return "";
  return count(changes.files, "file") + (changes.added === null ? "" : ` +${changes.added} -${changes.deleted}`);
}

export function indented(text: string, prefix = "  "): string {
  return text.trimEnd().replace(/^/gm, prefix);
}
