import { setImmediate } from "node:timers/promises";
import type { Entry } from "../../contract/entries.ts";
import { BridgeError } from "../../contract/errors.ts";
import { type ExportInput, exportVersion } from "../../contract/history.ts";
import type { EntryId } from "../../contract/ids.ts";
import { forEachPaced } from "../../system/pace.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";
import type { Session } from "../sessions/sessions.ts";
import { inline, markdownOf } from "./export-markdown.ts";

const pieceChars = 256 * 1024;

type Piece = { text: string; last: boolean };

function stillThere(entry: Entry | undefined): Entry {
  if (entry) return entry;
  throw new BridgeError("failed", "The session was forgotten during the export.", "Discard the output.");
}

function* jsonl(core: Core, { id, title, folder }: Session): Generator<string> {
  const { provider, model } = core.agents.get(id);
  const line = (record: object) => `${JSON.stringify(record)}\n`;
  const head = core.conversations.head(id);
  const size = core.conversations.size(id);
  yield line({ type: "bridge.session", version: exportVersion, id, title, provider, model, folder, head });
  const written = new Set<string>();
  for (let seq = 1; seq <= size; seq++) {
    const entry = stillThere(core.conversations.at(id, seq));
    for (const { sha256 } of (entry.kind === "user.message" && entry.data.attachments) || []) {
      const content = written.has(sha256) ? undefined : core.conversations.attachments.read(id, sha256);
      if (content) yield line({ type: "attachment", sha256, base64: content.toString("base64") });
      written.add(sha256);
    }
    yield line({ type: "entry", ...entry });
  }
}

function* markdown(core: Core, { title }: Session, branch: EntryId[]): Generator<string> {
  yield `# ${inline(title)}\n\n`;
  for (const id of branch) yield markdownOf(stillThere(core.conversations.get(id)));
}

/** The last piece is marked, so that a client can tell a whole export from a broken connection. */
async function* inPieces(texts: Iterable<string>): AsyncGenerator<Piece> {
  let pending = "";
  for (const text of texts) {
    pending += text;
    while (pending.length > pieceChars) {
      const splitsCharacter = (pending.codePointAt(pieceChars - 1) ?? 0) > 0xffff;
      const end = pieceChars - Number(splitsCharacter);
      yield { text: pending.slice(0, end), last: false };
      pending = pending.slice(end);
      await setImmediate();
    }
  }
  yield { text: pending, last: true };
}

export async function exportSession(core: Core, input: ExportInput, call: Call): Promise<AsyncGenerator<Piece>> {
  const session = await resolveSession(core, input.session, call);
  if (input.format === "jsonl") return inPieces(jsonl(core, session));
  const branch: EntryId[] = [];
  const { branches } = core.conversations;
  await forEachPaced(branches.walk(session.id, core.conversations.head(session.id)), ({ id }) => branch.push(id));
  return inPieces(markdown(core, session, branch.reverse()));
}
