import type { Attachment } from "../../contract/entries.ts";
import type { EntryId, SessionId } from "../../contract/ids.ts";
import { limits } from "../../contract/limits.ts";
import type { Block } from "../../providers/provider.ts";
import { render } from "../../trees/conversation/projection.ts";
import type { TurnRecord } from "../../trees/conversation/turns.ts";
import type { Core } from "../core.ts";
import { projectBranch } from "../history/context.ts";
import { toBlock } from "./attachments.ts";
import type { Connection } from "./continuation.ts";

/** `priming` is a prompt of its own, sent first, whose reply is not part of the conversation. */
export type Composed = { priming?: Block[]; blocks: Block[] };

const wakeText = "Your workers have reported, as shown above. Carry on with the task.";
const primingText = "That is only context. Do nothing yet, and reply with just: OK";
const compactText =
  "Write a summary of this conversation from which another agent could carry on without it: the user's goals and " +
  "instructions, what was decided and why, what was done to which files, and what is still open. Use no tools, and " +
  "reply with the summary alone.";

/** How far back a projection looks for attachments, and how many it brings. */
const earlierMessages = 200;
const earlierAttachments = 10;

const text = (content: string): Block => ({ type: "text", text: content });

/** The newest attachments of the branch, as many as one message may hold. */
function attachmentsBefore(core: Core, session: SessionId, leaf: EntryId | null): Attachment[] {
  const found = new Map<string, Attachment>();
  let [messages, bytes] = [0, 0];
  for (const entry of core.conversations.branches.landmarks(session, leaf, "user.message")) {
    if (++messages > earlierMessages || entry.kind !== "user.message") break;
    for (const attachment of entry.data.attachments ?? []) {
      const fits = found.size < earlierAttachments && bytes + attachment.bytes <= limits.attachmentBytes / 2;
      if (!fits || found.has(attachment.sha256)) continue;
      found.set(attachment.sha256, attachment);
      bytes += attachment.bytes;
    }
  }
  return [...found.values()].reverse();
}

async function contextFor(core: Core, session: SessionId, { provider, continued, before, news }: Connection) {
  if (continued !== "projected") {
    const unread = news.filter((entry) => entry.kind !== "worker.result" || !entry.data.read);
    return unread.map((entry) => text(`${render(entry)}\n\n`));
  }
  const earlier = attachmentsBefore(core, session, before);
  const takesImages = earlier.length > 0 && (await provider.abilities()).images;
  const blocks = earlier.map((file) => toBlock(core, session, file)).filter((b) => takesImages || b.type !== "image");
  return [text(`${projectBranch(core, session, before)}\n\n`), ...blocks];
}

/** All that a turn sends to a model. */
export async function compose(core: Core, turn: TurnRecord, prompt: string | null, to: Connection): Promise<Composed> {
  const context = await contextFor(core, turn.session, to);
  const attached = (turn.attachments ?? []).map((attachment) => toBlock(core, turn.session, attachment));
  const message = text(prompt ?? (turn.compact ? compactText : wakeText));
  // A provider recognises a /command only when nothing comes before it.
  if (!/^\/[\w:.-]+(\s|$)/.test(prompt ?? "")) return { blocks: [...context, ...attached, message] };
  return { priming: context.length > 0 ? [...context, text(primingText)] : undefined, blocks: [message, ...attached] };
}
