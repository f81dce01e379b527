import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { WorkspaceSettings } from "../../../contract/repo-settings.ts";
import type { Clock } from "../../../system/clock.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { statOf } from "../git/paths.ts";

export const maxStoredBytes = 10 * 1024 * 1024;
/** Up to this size, a blocking read or write is quicker than a trip to the thread pool. */
export const smallFileBytes = 256 * 1024;

const hourMs = 3_600_000;
const dayMs = 24 * hourMs;

type Stored = { file: string; bytes: number; seenAt: number };
type Budget = WorkspaceSettings["file_states"];

/** The stored files that are too old, or that the budget has no room for. */
function chooseEvictions(stored: Stored[], budget: Budget, now: number): Stored[] {
  let total = 0;
  return stored
    .sort((a, b) => b.seenAt - a.seenAt)
    .filter(({ bytes, seenAt }) => {
      total += bytes;
      return total > budget.max_bytes || now - seenAt > budget.max_days * dayMs;
    });
}

/** The bytes of dirty files, by SHA-256. A file's modification time is when a stamp last held it. */
export class FileStates {
  readonly #root: string;
  #written = 0;
  #writtenSinceSweep = 0;

  constructor(
    home: string,
    private readonly clock: Clock,
    private readonly budget: () => Budget,
  ) {
    this.#root = join(home, "file-states", "objects");
  }

  /** Changes daily. Whoever still sees a file should then `keep` it again, so that it does not age out. */
  get day(): number {
    return Math.floor(this.clock.now() / dayMs);
  }

  fileOf(content: string): string {
    return join(this.#root, content.slice(0, 2), content);
  }

  async keep(content: string, bytes: Buffer): Promise<void> {
    const file = this.fileOf(content);
    if (statOf(file)?.size !== BigInt(bytes.length)) {
      const pending = `${file}.${this.#written++}.pending`;
      if (!existsSync(dirname(file))) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      if (bytes.length <= smallFileBytes) {
        writeFileSync(pending, bytes);
        renameSync(pending, file);
      } else {
        await writeFile(pending, bytes);
        await rename(pending, file);
      }
      this.#writtenSinceSweep += bytes.length;
    }
    const now = this.clock.now() / 1000;
    utimesSync(file, now, now);
  }

  /** Whether enough has been written that the budget should not wait for the next scheduled sweep. */
  get needsSweep(): boolean {
    return this.#writtenSinceSweep > 0 && this.#writtenSinceSweep > this.budget().max_bytes / 16;
  }

  async sweep(): Promise<void> {
    this.#writtenSinceSweep = 0;
    const now = this.clock.now();
    const stored: Stored[] = [];
    await forEachPaced(this.#files(), (file) => {
      const stats = statOf(file);
      if (!stats?.isFile()) return;
      const seenAt = Number(stats.mtimeMs);
      if (/\/[0-9a-f]{64}$/.test(file)) stored.push({ file, bytes: Number(stats.size), seenAt });
      else if (file.endsWith(".pending") && now - seenAt > hourMs) rmSync(file, { force: true });
    });
    await forEachPaced(chooseEvictions(stored, this.budget(), now), ({ file }) => rmSync(file, { force: true }));
  }

  *#files(): Generator<string> {
    if (!existsSync(this.#root)) return;
    for (const folder of readdirSync(this.#root, { withFileTypes: true })) {
      if (!folder.isDirectory()) continue;
      for (const name of readdirSync(join(this.#root, folder.name))) yield join(this.#root, folder.name, name);
    }
  }
}
