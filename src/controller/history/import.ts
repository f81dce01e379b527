import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute } from "node:path";
import { setImmediate } from "node:timers/promises";
import { BridgeError, messageOf } from "../../contract/errors.ts";
import type { ImportedFile, ImportReport } from "../../contract/history.ts";
import type { RepositoryId } from "../../contract/ids.ts";
import { isLive, type TranscriptFile, usualFolders } from "../../importers/find.ts";
import type { About } from "../../importers/format.ts";
import type { importJobs } from "../../importers/jobs.ts";
import type { Batch } from "../../importers/transcript.ts";
import { Thread } from "../../system/thread.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { callerFolder } from "../turns/send.ts";
import { finishErasing } from "./forget.ts";
import { ImportedSession, Unimportable } from "./import-session.ts";

const progressEveryMs = 500;
/** The thread is ended by hand: between two calls it holds a file half read. */
const threadOptions = {
  idleMs: 2 ** 31 - 1,
  resourceLimits: { maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 512 },
};

type Outcome = Omit<ImportedFile, "path">;
const unchanged: Outcome = { outcome: "unchanged", entries: 0 };
const skipped = (problem: string): Outcome => ({ outcome: "skipped", entries: 0, problem });

/** One `bridge import`. A thread reads the files, and the event loop only stores what it sends, in small batches. */
class Import {
  readonly #thread = new Thread<typeof importJobs>("importers", threadOptions);
  readonly #repositories = new Map<string, RepositoryId | null>();
  #progress = { totalBytes: 0, doneBytes: 0, shownAt: 0 };

  constructor(
    private readonly core: Core,
    private readonly call: Call,
  ) {}

  async run(paths: string[]): Promise<ImportedFile[]> {
    try {
      const { files, unreadable } = await this.#thread.call("find", paths);
      const results: ImportedFile[] = unreadable.map(({ path, problem }) => ({ path, ...skipped(problem) }));
      const queue = files.map((file) => ({ file, mayDefer: true }));
      this.#progress.totalBytes = files.reduce((sum, file) => sum + file.bytes, 0);
      for (const { file, mayDefer } of queue) {
        // An export must not copy half a session, and its reading would keep the WAL from being reused meanwhile.
        const outcome = await this.core.snapshots.betweenExports(() => this.#importFile(file, mayDefer));
        if (outcome === "deferred") queue.push({ file, mayDefer: false });
        else {
          results.push({ path: file.path, ...outcome });
          this.#progress.doneBytes += file.bytes;
        }
        await setImmediate();
      }
      return results;
    } finally {
      await this.#thread.end();
    }
  }

  async #importFile(file: TranscriptFile, mayDefer: boolean): Promise<Outcome | "deferred"> {
    const { core } = this;
    const seen = "SELECT 1 FROM imported_files WHERE path = ? AND bytes = ? AND modified_at = ?";
    if (core.store.get(seen, file.path, file.bytes, file.modifiedAt)) return unchanged;
    try {
      this.#stopIfAsked();
      const now = core.clock.now();
      const about = await this.#thread.call("open", { file, now }).catch(blameFile);
      const ids = [about.session, about.providerSession ?? ""];
      const [ran] = core.store.all<Pick<Outcome, "session">>(
        "SELECT session FROM provider_sessions WHERE id = ?",
        ids[1],
      );
      if (ran) return { ...unchanged, ...ran };
      if (!file.isNamed && core.store.get("SELECT 1 FROM forgotten WHERE id IN (?, ?)", ...ids)) {
        return skipped("its session was forgotten; name the file itself to bring it back");
      }
      // The main transcript gives the session its title.
      if (about.isSubagent && mayDefer && !core.sessions.find(about.session)) return "deferred";
      await finishErasing(core);
      return await this.#store(file, about, isLive(file, now));
    } catch (error) {
      if (!core.closing.signal.aborted) await finishErasing(core).catch(() => {});
      if (error instanceof Unimportable) return skipped(error.message);
      throw error;
    }
  }

  async #store(file: TranscriptFile, about: About, isLive: boolean): Promise<Outcome> {
    const { core } = this;
    const session = new ImportedSession(core, about);
    const read = (): Promise<Batch> => {
      const batch = this.#thread.call("nextBatch", null).catch(blameFile);
      // It is awaited only after the batch before it is stored, and not at all if that fails.
      batch.catch(() => {});
      return batch;
    };
    for (let next = read(); ;) {
      const batch = await next;
      this.#stopIfAsked();
      if (!batch.end) next = read();
      await core.bulk.step(() => session.add(batch));
      await core.search.catchUp();
      this.#showProgress(file, batch.readBytes);
      const { end } = batch;
      if (!end) continue;

      const repository = await this.#repositoryAt(end.about.folder);
      return core.store.transaction(() => {
        const outcome = session.publish(end.about, repository);
        // A live file's last turn is left open, so it must be read again even if it does not grow.
        if (!isLive) {
          core.store.run(
            "REPLACE INTO imported_files VALUES (?, ?, ?, ?)",
            file.path,
            about.session,
            file.bytes,
            file.modifiedAt,
          );
        }
        return { ...outcome, skippedLines: end.skipped };
      });
    }
  }

  async #repositoryAt(folder: string | undefined): Promise<RepositoryId | null> {
    if (!folder || !isAbsolute(folder) || !existsSync(folder)) return null;
    if (!this.#repositories.has(folder)) {
      const env = await this.core.environments.of(this.call);
      this.#repositories.set(folder, await this.core.workspace.repositoryAt(folder, env));
    }
    return this.#repositories.get(folder) ?? null;
  }

  #showProgress(file: TranscriptFile, readBytes: number): void {
    const { totalBytes, doneBytes, shownAt } = this.#progress;
    const now = this.core.clock.now();
    if (now - shownAt < progressEveryMs) return;
    this.#progress.shownAt = now;
    const percent = Math.min(100, Math.floor((100 * (doneBytes + readBytes)) / totalBytes));
    if (shownAt > 0) progressTo(this.core, this.call)(`Importing: ${percent}% (${basename(file.path)})`);
  }

  #stopIfAsked(): void {
    if (!this.call.signal?.aborted && !this.core.closing.signal.aborted) return;
    throw new BridgeError("failed", "The import was interrupted.", "Run it again: it adds only what is missing.");
  }
}

function blameFile(error: unknown): never {
  throw new Unimportable(messageOf(error));
}

function skippedLinesOf({ skippedLines }: ImportedFile): number {
  return Object.values(skippedLines ?? {}).reduce((sum, lines) => sum + lines, 0);
}

export async function importHistory(core: Core, input: { paths: string[] }, call: Call): Promise<ImportReport> {
  const named = input.paths.map((path) => callerFolder(call, path));
  const missing = named.find((path) => !existsSync(path));
  if (missing) throw new BridgeError("not_found", `There is no file or folder ${missing}.`, "Check the path.");
  const env = named.length > 0 ? {} : await core.environments.of(call);
  const searched = named.length > 0 ? named : usualFolders(env, env.HOME ?? homedir());

  const files = await new Import(core, call).run(searched.filter((path) => existsSync(path)));

  const sum = (amountOf: (file: ImportedFile) => number) => files.reduce((total, file) => total + amountOf(file), 0);
  return {
    sessions: [...new Set(files.flatMap((file) => (file.entries > 0 && file.session) || []))],
    entries: sum((file) => file.entries),
    skipped: sum((file) => skippedLinesOf(file) + Number(file.outcome === "skipped")),
    unchanged: sum((file) => Number(file.outcome === "unchanged")),
    searched,
    files: files.filter((file) => file.outcome !== "unchanged" || skippedLinesOf(file) > 0),
  };
}
