import type { Entry } from "../../contract/entries.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { LogInput } from "../../contract/sessions.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";
import { projectBranch } from "./context.ts";

/** A page stops early rather than grow past this much text. */
const maxPageChars = 64 * 1024 * 1024;

export async function log(core: Core, input: LogInput, call: Call) {
  const { id } = await resolveSession(core, input.session, call);
  const { conversations } = core;
  const before = input.before ? conversations.resolve(id, input.before) : undefined;
  const { branches } = conversations;
  const head = conversations.head(id);
  const centre = input.around ? conversations.resolve(id, input.around).id : undefined;
  const chosen = input.leaf ? conversations.resolve(id, input.leaf).id : head;
  const leaf = centre && !branches.contains(id, chosen, centre) ? branches.newestBelow(id, centre) : chosen;
  const last = centre ? branches.ahead(id, leaf, centre, Math.floor(input.limit / 2)) : leaf;
  const newestFirst = input.all
    ? branches.writtenBefore(id, before?.seq ?? Number.MAX_SAFE_INTEGER)
    : branches.walk(id, before ? before.parent : last);
  const entries: Entry[] = [];
  let chars = 0;
  let more = false;
  for (const entry of newestFirst) {
    more = entries.length === input.limit || chars > maxPageChars;
    if (more) break;
    entries.push(entry);
    chars += entry.text?.length ?? 0;
  }
  return { session: id, entries: entries.reverse(), more, leaf, head, cursor: core.store.outbox.newest() };
}

export async function context(core: Core, input: { session: string }, call: Call) {
  const { id } = await resolveSession(core, input.session, call);
  return { text: projectBranch(core, id, core.conversations.head(id)) };
}

export async function attachment(core: Core, input: { session: string; sha256: string }, call: Call) {
  const { id, slug } = await resolveSession(core, input.session, call);
  const content = core.conversations.attachments.read(id, input.sha256);
  if (!content)
    throw new BridgeError("not_found", "There is no such attachment.", `See \`bridge log ${slug} --json\`.`);
  return { base64: content.toString("base64") };
}
