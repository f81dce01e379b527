import type { EntryBody } from "../../contract/entries.ts";
import type { EntryId, SessionId, TurnId } from "../../contract/ids.ts";
import { newId } from "../../store/ids.ts";
import { forEachPaced } from "../../system/pace.ts";
import type { Call, Core } from "../core.ts";
import { createSession, placed } from "../sessions/create.ts";
import { statusOf } from "../sessions/status.ts";
import { refreshChanges } from "./ready.ts";
import { resolvePlaced } from "./resolve.ts";
import { stampedEntry } from "./review.ts";

const entriesPerTransaction = 100;

/** Starts a new session and task from an entry. The original is not changed, so it may be in a turn. */
export async function split(core: Core, input: { session: string; entry: string; name?: string }, call: Call) {
  const { session: from, worktree, ...progress } = await resolvePlaced(core, input.session, call);
  const entry = stampedEntry(core, from, input.entry);
  const title = input.name ?? from.title;
  const placement = await core.workspace.split(worktree, entry.stamp, { ...progress, title: input.name ?? from.slug });
  const { provider, model, permissions } = core.agents.get(from.id);
  // Hidden until its history is whole.
  const fields = { title, slug: placement.worktree.slug, folder: from.folder, archived: true, ...placed(placement) };
  const { id } = createSession(core, fields, { provider, model, permissions });
  const leaf = await copyBranch(core, from.id, entry.id, id);
  core.store.transaction(() => {
    core.conversations.moveHead(id, leaf);
    core.sessions.update(id, { archived: false }, "split");
  });
  await refreshChanges(core, placement.worktree.id, progress.env);
  return { ...(await statusOf(core, id, call)), notices: placement.notices };
}

/** Copies the branch that ends at `leaf`, with its stamps, times and attachments. Returns the copy's leaf. */
async function copyBranch(core: Core, from: SessionId, leaf: EntryId, to: SessionId): Promise<EntryId | null> {
  const { conversations } = core;
  const batches: EntryId[][] = [[]];
  await forEachPaced(conversations.branches.walk(from, leaf), ({ id }) => {
    if (batches.at(-1)?.unshift(id) === entriesPerTransaction) batches.push([]);
  });
  const turns = new Map<TurnId, TurnId>();
  let parent: EntryId | null = null;
  const copy = (id: EntryId) => {
    const entry = conversations.get(id);
    if (!entry) return;
    const body = { kind: entry.kind, text: entry.text, data: entry.data } as EntryBody;
    for (const attachment of (body.kind === "user.message" && body.data.attachments) || []) {
      const content = conversations.attachments.read(from, attachment.sha256);
      if (content) conversations.attachments.save(to, { ...attachment, content });
    }
    const turn = entry.turn && (turns.get(entry.turn) ?? newId<TurnId>());
    if (entry.turn && turn) turns.set(entry.turn, turn);
    const sighting = entry.stamp ? { stamp: entry.stamp } : { stamp: null, reason: `${entry.unstamped}` };
    parent = conversations.insert(to, parent, { body, sighting, turn, createdAt: Date.parse(entry.createdAt) });
  };
  await forEachPaced(batches.reverse(), (batch) => core.store.transaction(() => batch.forEach(copy)));
  return parent;
}
