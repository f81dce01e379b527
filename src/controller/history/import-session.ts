import type { ImportedFile } from "../../contract/history.ts";
import type { EntryId, RepositoryId } from "../../contract/ids.ts";
import { headline } from "../../contract/text.ts";
import type { About } from "../../importers/format.ts";
import type { Batch } from "../../importers/transcript.ts";
import type { BuiltEntry } from "../../importers/tree-builder.ts";
import { slugOf } from "../../system/slug.ts";
import type { Core } from "../core.ts";
import { newSession } from "../sessions/create.ts";
import { isInTurn } from "../sessions/status.ts";

const unseen = { stamp: null, reason: "it was imported" } as const;

/** Something is wrong with one file. The others go on. */
export class Unimportable extends Error {}

/**
 * Where one file's entries go. A new session has no row in `sessions` until the last entry is in, and until then
 * its conversation is doomed, so a failure or a crash leaves nothing of it.
 */
export class ImportedSession {
  readonly #isNew: boolean;
  #added = 0;
  #firstAt = Number.POSITIVE_INFINITY;
  #lastAt = 0;
  #lastEntry: EntryId | null = null;
  #hasConversation: boolean;

  constructor(
    private readonly core: Core,
    private readonly about: About,
  ) {
    if (core.erasure.doomed().includes(about.session)) {
      throw new Unimportable("its session is still being forgotten; close whatever else is reading bridge.db");
    }
    this.#isNew = !core.sessions.find(about.session);
    this.#hasConversation = !this.#isNew;
  }

  /** Call inside a transaction. */
  add({ entries, files }: Batch): void {
    const { core } = this;
    const { session, provider } = this.about;
    if (entries.length + files.length === 0) return;
    if (!this.#hasConversation) {
      core.conversations.create(session);
      core.erasure.doom(session);
      core.agents.create(session, { provider, permissions: core.settings().default_permissions });
      this.#hasConversation = true;
    }
    for (const { content } of files) {
      core.conversations.attachments.save(session, { name: "", mimeType: "", content: Buffer.from(content) });
    }
    for (const entry of entries) this.#addEntry(entry);
  }

  /** Call inside a transaction, with all that the whole file said of the session. */
  publish(about: About, repository: RepositoryId | null): Omit<ImportedFile, "path"> {
    const { core } = this;
    const { session } = about;
    if (this.#isNew) this.#create(about, repository);
    const { title, activeAt } = core.sessions.get(session);
    if (!this.#isNew && this.#added > 0) {
      core.sessions.update(session, { activeAt: Math.max(activeAt, this.#lastAt) }, "imported");
    }
    this.#follow(about.head === undefined && this.#isNew ? this.#lastEntry : about.head);
    const outcome = this.#isNew ? "created" : this.#added > 0 ? "extended" : "unchanged";
    return { outcome, session, title, entries: this.#added };
  }

  #addEntry({ model, parent, ...entry }: BuiltEntry): void {
    const { conversations, agents, clock } = this.core;
    const { session, provider } = this.about;
    const owner = conversations.sessionOf(entry.id);
    if (owner === session) return;
    if (owner) throw new Unimportable(`its entry ${entry.id} belongs to session ${owner}`);
    conversations.insert(session, parent, { ...entry, sighting: unseen });
    const { body, createdAt } = entry;
    if (body.kind === "turn.ended" && body.data.usage) {
      const charge = { ...body.data.usage, provider, model: model ?? this.about.model ?? null, at: createdAt };
      agents.usage.record(session, charge);
    }
    this.#added++;
    this.#lastEntry = entry.id;
    this.#firstAt = Math.min(this.#firstAt, createdAt);
    this.#lastAt = Math.min(Math.max(this.#lastAt, createdAt), clock.now());
  }

  #create({ session: id, folder, ...about }: About, repository: RepositoryId | null): void {
    const { core } = this;
    if (this.#added === 0) throw new Unimportable("it holds no messages");
    const title = headline(about.title ?? "") || "Imported session";
    // Thousands may share a title, which is too many to number by trying each.
    const plain = slugOf(title);
    const slug = core.sessions.withSlug(plain).length > 0 ? `${plain}-${id.slice(0, 4)}` : plain;
    const times = { createdAt: this.#firstAt, activeAt: this.#lastAt };
    core.sessions.save(newSession(core, { id, title, slug, repository, folder: folder ?? null, ...times }), "created");
    core.erasure.spare(id);
    core.store.run("DELETE FROM forgotten WHERE id = ?", id);
  }

  /** Moves the head to where the transcript ends, unless the user has moved it since the last import. */
  #follow(head: EntryId | null | undefined): void {
    const { store, conversations } = this.core;
    const { session } = this.about;
    store.run("INSERT OR IGNORE INTO imports (session) VALUES (?)", session);
    const isUntouched = store.get(
      "SELECT 1 FROM imports WHERE session = ? AND head IS ?",
      session,
      conversations.head(session),
    );
    if (head === undefined || !isUntouched || isInTurn(this.core, session) || head === conversations.head(session))
      return;
    conversations.moveHead(session, head);
    store.run("UPDATE imports SET head = ? WHERE session = ?", head, session);
  }
}
