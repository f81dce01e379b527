import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../contract/caller.ts";
import { messageOf } from "../contract/errors.ts";

export type TranscriptFile = {
  path: string;
  bytes: number;
  modifiedAt: number;
  /** The user named this very file, rather than a folder above it. */
  isNamed: boolean;
};

const transcriptName = /\.jsonl(\.zst|\.gz)?$/i;
const liveMs = 60 * 60 * 1000;

/** Whether the file was written so recently that its last turn may still be running. */
export function isLive(file: TranscriptFile, now: number): boolean {
  return now - file.modifiedAt < liveMs;
}

/** Where Claude Code and Codex keep their transcripts for a user with this environment. */
export function usualFolders(env: Environment, home: string): string[] {
  const claude = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  const codex = env.CODEX_HOME || join(home, ".codex");
  return [join(claude, "projects"), join(codex, "sessions"), join(codex, "archived_sessions")];
}

/** The files at or below `paths`, each once, oldest first. */
export function findTranscripts(paths: string[]) {
  const files = new Map<string, TranscriptFile>();
  const folders = new Set<string>();
  const unreadable: { path: string; problem: string }[] = [];
  const visit = (given: string, isNamed: boolean) => {
    const isWanted = isNamed || transcriptName.test(given);
    try {
      const stats = isWanted ? statSync(given) : statSync(given, { throwIfNoEntry: false });
      if (!stats || !(isWanted || stats.isDirectory())) return;
      const path = realpathSync.native(given);
      if (stats.isFile()) {
        if (isNamed || !files.has(path)) {
          files.set(path, { path, bytes: stats.size, modifiedAt: Math.trunc(stats.mtimeMs), isNamed });
        }
      } else if (!stats.isDirectory()) unreadable.push({ path: given, problem: "it is not a regular file" });
      else if (!folders.has(path)) {
        folders.add(path);
        for (const name of readdirSync(path)) visit(join(path, name), false);
      }
    } catch (error) {
      unreadable.push({ path: given, problem: messageOf(error) });
    }
  };
  for (const path of paths) visit(path, true);
  return { files: [...files.values()].sort((a, b) => a.modifiedAt - b.modifiedAt), unreadable };
}
