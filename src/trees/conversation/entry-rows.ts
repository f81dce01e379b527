import type { Entry } from "../../contract/entries.ts";
import type { EntryId, TurnId } from "../../contract/ids.ts";
import { stampVersion } from "../../contract/stamps.ts";

export const entryColumns =
  "id, parent, seq, turn, kind, created_at, stamp_version, stamp_head, stamp_dirty, unstamped, payload, text";

export type EntryRow = {
  id: EntryId;
  parent: EntryId | null;
  seq: number;
  turn: TurnId | null;
  kind: Entry["kind"];
  created_at: number;
  stamp_version: number | null;
  stamp_head: string | null;
  stamp_dirty: string | null;
  unstamped: string | null;
  payload: string;
  text: string | null;
};

export function toEntry(row: EntryRow): Entry {
  const { id, parent, seq, turn, kind } = row;
  const createdAt = new Date(row.created_at).toISOString();
  const entry: Entry = { id, parent, seq, turn, kind, createdAt, stamp: null, data: JSON.parse(row.payload) };
  if (row.text !== null) entry.text = row.text;
  if (row.stamp_dirty === null) entry.unstamped = row.unstamped ?? "it has no stamp";
  else if (row.stamp_version !== stampVersion) entry.unstamped = "its stamp is of a version that Bridge cannot read";
  else entry.stamp = { head: row.stamp_head, dirty: row.stamp_dirty };
  return entry;
}
