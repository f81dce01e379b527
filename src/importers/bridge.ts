import { createHash } from "node:crypto";
import { EntryBody } from "../contract/entries.ts";
import { BridgeError } from "../contract/errors.ts";

import { exportVersion } from "../contract/history.ts";
import type { EntryId, SessionId, TurnId } from "../contract/ids.ts";
import { nameOf, timeOf } from "./fields.ts";
import type { Format } from "./format.ts";

function idOf<Id extends string>(value: unknown): Id | null {
  return typeof value === "string" && /^[0-9a-f]{16}$/.test(value) ? (value as Id) : null;
}

/** What `bridge export` writes. Ids are kept, so a file brought back to where it came from adds nothing. */
export const bridge: Format = {
  recognize(record) {
    const session = idOf<SessionId>(record.id);
    if (record.type !== "bridge.session") return undefined;
    if (record.version !== exportVersion) {
      throw new BridgeError("refused", "it is an export of a version that this Bridge cannot read", "Upgrade Bridge.");
    }
    if (!session) return undefined;
    return {
      session,
      provider: nameOf(record.provider) ?? "claude",
      model: nameOf(record.model),
      title: nameOf(record.title),
      folder: nameOf(record.folder),
      head: record.head === null ? null : (idOf<EntryId>(record.head) ?? undefined),
    };
  },

  reader: (sink) => (record) => {
    if (record.type === "attachment" && typeof record.base64 === "string") {
      const content = Buffer.from(record.base64, "base64");
      const sha256 = createHash("sha256").update(content).digest("hex");
      if (sha256 === record.sha256) sink.attach({ sha256, content });
      return sha256 === record.sha256;
    }
    const id = idOf<EntryId>(record.id);
    if (record.type !== "entry" || !id) return record.type === "bridge.session" && record.id === sink.about.session;
    const { data: body } = EntryBody.safeParse(record);
    sink.add({
      id,
      parent: idOf(record.parent),
      at: timeOf(record.createdAt),
      bodies: body ? [body] : [],
      exported: { id, turn: idOf<TurnId>(record.turn) },
    });
    return body !== undefined;
  },
};
