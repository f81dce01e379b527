import type { Entry, EntryKind } from "../../contract/entries.ts";
import { capitalized } from "../text/format.ts";

export type EntryOf<Kind extends EntryKind> = Extract<Entry, { kind: Kind }>;

/** An entry as it is drawn: a call with its result and the `permit` that allowed it, or a request with its decision. */
export type Row = {
  entry: Entry;
  outcome?: Entry;
  permit?: Row;
  isShell: boolean;
  /** A call that the next row says better. It is drawn only when selected. */
  isRetold?: boolean;
};

function pairingKey({ kind, data }: Entry): string | undefined {
  if (kind === "tool.call" || kind === "tool.result") return `call ${data.call}`;
  if (kind === "approval.requested" || kind === "approval.resolved") return `approval ${data.approval}`;
  return undefined;
}

function paired(entries: Entry[], startsInShell: boolean): Row[] {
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

function allows({ entry, outcome }: Row, call: Row): boolean {
  const isAllowed = outcome?.kind === "approval.resolved" && outcome.data.decision === "allowed";
  const isPermission = entry.kind === "approval.requested" && entry.data.kind === "permission";
  return isAllowed && isPermission && call.entry.kind === "tool.call" && !call.permit && call.entry.text === entry.text;
}

function retells({ entry }: Row, { entry: call, permit }: Row): boolean {
  if (call.kind !== "tool.call") return false;
  if (entry.kind === "worker.requested") return /bridge\W*_*delegate/.test(call.text ?? "");
  return !permit && entry.kind === "approval.requested" && entry.text === call.text;
}

export function toRows(entries: Entry[], startsInShell: boolean): Row[] {
  const rows: Row[] = [];
  for (const row of paired(entries, startsInShell)) {
    const before = rows.at(-1);
    if (before && allows(row, before)) {
      before.permit = row;
      continue;
    }
    if (before) before.isRetold = retells(row, before);
    rows.push(row);
  }
  return rows;
}

export function entriesOf({ entry, outcome, permit }: Row): Entry[] {
  return [entry, permit?.entry, permit?.outcome, outcome].filter((one) => one !== undefined);
}

export function holds(row: Row, id: string | undefined): boolean {
  return id !== undefined && entriesOf(row).some((entry) => entry.id === id);
}

export function decidedBy({ data: { decision, by } }: EntryOf<"approval.resolved">): string {
  const verdict = capitalized(decision);
  return decision === "expired" ? verdict : by === "user" ? `${verdict} by you` : `${verdict} (${by})`;
}
