import type { Entry, EntryKind } from "../../contract/entries.ts";

export type EntryOf<Kind extends EntryKind> = Extract<Entry, { kind: Kind }>;

/** An entry as it is drawn: a call with its result, or a request with its decision. */
export type Row = { entry: Entry; outcome?: Entry; isShell: boolean };

function pairingKey({ kind, data }: Entry): string | undefined {
  if (kind === "tool.call" || kind === "tool.result") return `call ${data.call}`;
  if (kind === "approval.requested" || kind === "approval.resolved") return `approval ${data.approval}`;
  return undefined;
}

export function toRows(entries: Entry[], startsInShell: boolean): Row[] {
  const rows: Row[] = [];
  const unanswered = new Map<string | undefined, Row>();
  let isShell = startsInShell;
  for (const entry of entries) {
    if (entry.kind === "user.message") isShell = entry.data.provider === "shell";
    const key = pairingKey(entry);
    const isOutcome = entry.kind === "tool.result" || entry.kind === "approval.resolved";
    const opener = isOutcome && unanswered.get(key);
    if (opener) {
      opener.outcome = entry;
      unanswered.delete(key);
      continue;
    }
    const row = { entry, isShell };
    rows.push(row);
    if (key && !isOutcome) unanswered.set(key, row);
  }
  return rows;
}

export function holds({ entry, outcome }: Row, id: string | undefined): boolean {
  return id !== undefined && (entry.id === id || outcome?.id === id);
}
