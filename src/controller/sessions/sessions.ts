import type { RepositoryId, SessionId, WorktreeId } from "../../contract/ids.ts";
import type { ChangeSize } from "../../contract/sessions.ts";
import { prefixRange } from "../../store/ids.ts";
import type { Store } from "../../store/store.ts";

/** Binds one conversation and one agent, which share its id, to one worktree. */
export type Session = {
  id: SessionId;
  slug: string;
  title: string;
  repository: RepositoryId | null;
  /** Null until the first turn of a worker or of an imported session. */
  worktree: WorktreeId | null;
  /** The folder that the user ran from. */
  folder: string | null;
  /** Where that folder is inside the worktree. The agent starts there. */
  subfolder: string;
  siblingOf: SessionId | null;
  archived: boolean;
  changes: ChangeSize | null;
  createdAt: number;
  activeAt: number;
  personAt: number | null;
};

export type SessionRow = Omit<Session, "archived" | "changes"> & { archived: number; changes: string | null };

export const sessionColumns = `s.id, s.slug, s.title, s.repository, s.worktree, s.folder, s.subfolder,
  s.sibling_of AS siblingOf, s.archived, s.changes, s.created_at AS createdAt, s.active_at AS activeAt,
  s.person_at AS personAt`;

export function toSession(row: SessionRow): Session {
  return { ...row, archived: row.archived === 1, changes: row.changes ? JSON.parse(row.changes) : null };
}

export class Sessions {
  constructor(private readonly store: Store) {}

  save(session: Session, change: string): void {
    this.store.transaction(() => {
      this.store.run(
        `INSERT INTO sessions (id, slug, title, repository, worktree, folder, subfolder, sibling_of, archived, changes,
           created_at, active_at, person_at)
         VALUES (@id, @slug, @title, @repository, @worktree, @folder, @subfolder, @siblingOf, @archived, @changes,
           @createdAt, @activeAt, @personAt)
         ON CONFLICT (id) DO UPDATE SET slug = @slug, title = @title, repository = @repository, worktree = @worktree,
           folder = @folder, subfolder = @subfolder, archived = @archived, changes = @changes, active_at = @activeAt,
           person_at = @personAt`,
        { ...session, archived: Number(session.archived), changes: session.changes && JSON.stringify(session.changes) },
      );
      this.store.outbox.announce({ type: "session.changed", session: session.id, change });
    });
  }

  /** `change` names what happened, for the outbox. */
  update(id: SessionId, changes: Partial<Session>, change: string): Session {
    const session = { ...this.get(id), ...changes };
    this.save(session, change);
    return session;
  }

  /** Notes activity, as part of a change that is announced in its own right. */
  touch(id: SessionId): void {
    this.store.run("UPDATE sessions SET active_at = ? WHERE id = ?", this.store.clock.now(), id);
  }

  find(id: SessionId): Session | undefined {
    return this.#where("id = ?", id)[0];
  }

  get(id: SessionId): Session {
    const session = this.find(id);
    if (!session) throw new Error(`session ${id} is gone`);
    return session;
  }

  inWorktree(worktree: WorktreeId): Session[] {
    return this.#where("worktree = ? ORDER BY created_at", worktree);
  }

  withSlug(slug: string): Session[] {
    return this.#where("slug = ?", slug);
  }

  withPrefix(prefix: string): Session[] {
    return this.#where("id >= ? AND id < ? LIMIT 3", ...prefixRange(prefix));
  }

  /** The one that a person last ran or sent to, in a repository or anywhere. */
  last(repository: RepositoryId | null): Session | undefined {
    const newest = "person_at IS NOT NULL AND (? IS NULL OR repository = ?) ORDER BY person_at DESC LIMIT 1";
    return this.#where(newest, repository, repository)[0];
  }

  /** Its provider sessions go with it. */
  forget(id: SessionId): void {
    this.store.run("DELETE FROM sessions WHERE id = ?", id);
  }

  #where(condition: string, ...parameters: unknown[]): Session[] {
    const sql = `SELECT ${sessionColumns} FROM sessions s WHERE ${condition}`;
    return this.store.all<SessionRow>(sql, ...parameters).map(toSession);
  }
}
