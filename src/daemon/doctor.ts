import { execFile } from "node:child_process";
import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../contract/caller.ts";
import type { Check } from "../contract/daemon.ts";
import { BridgeError, toBridgeError } from "../contract/errors.ts";
import type { Core } from "../controller/core.ts";
import { providerNames, providerState } from "../providers/locate.ts";
import { systemClock } from "../system/clock.ts";
import { checkoutsState, exportState, historyState, snapshotsState, telemetryState } from "./history-checks.ts";
import { SettingsFile } from "./settings-file.ts";

/** `git merge-tree --write-tree` came with 2.38. */
const oldestGit = [2, 38] as const;
const lowDiskBytes = 512 * 1024 * 1024;

/** Runs one check. It passes by returning what it found, and fails by throwing why. */
export async function check(name: string, look: () => string | Promise<string>): Promise<Check> {
  try {
    return { name, ok: true, detail: await look() };
  } catch (error) {
    const { message, hint } = toBridgeError(error);
    return { name, ok: false, detail: message, hint };
  }
}

async function gitVersion(env: Environment): Promise<string> {
  const oldest = oldestGit.join(".");
  const { stdout } = await promisify(execFile)("git", ["--version"], { env }).catch(() => ({ stdout: "" }));
  const [found, major, minor] = /(\d+)\.(\d+)\S*/.exec(stdout) ?? [];
  if (Number(major) * 1000 + Number(minor) >= oldestGit[0] * 1000 + oldestGit[1]) {
    return `${found} (the oldest that works is ${oldest})`;
  }
  throw new BridgeError(
    "git",
    found ? `git ${found} is too old.` : "git is not on PATH.",
    `Install git ${oldest} or later.`,
  );
}

function freeSpace(folder: string): string {
  if (!existsSync(folder)) return freeSpace(dirname(folder));
  const { bavail, bsize } = statfsSync(folder);
  const detail = `${((bavail * bsize) / 1024 ** 3).toFixed(1)} GiB free`;
  if (bavail * bsize >= lowDiskBytes) return detail;
  throw new BridgeError(
    "storage",
    `Only ${detail}.`,
    "Free some space; `bridge worktree sweep` reclaims idle checkouts.",
  );
}

/** What can be checked with no daemon. A provider that is not installed is no fault. */
export async function localChecks(home: string, env: Environment): Promise<Check[]> {
  const file = new SettingsFile(home);
  const around = { home, settings: file.current(), env };
  const place = { home, clock: systemClock };
  return Promise.all([
    check("node", () => process.versions.node),
    check("git", () => gitVersion(env)),
    check("settings", () => file.read() && "valid"),
    check("disk", () => freeSpace(home)),
    check("history", () => historyState(place)),
    check("snapshots", () => snapshotsState(place)),
    ...providerNames(around.settings).map((name) => {
      const { ready, installable, reason } = providerState(name, around);
      return { name: `provider ${name}`, ok: ready || installable, detail: reason ?? "ready" };
    }),
  ]);
}

function watchesState({ workspace }: Core): string {
  if (!workspace.ranOutOfWatches) return "none refused";
  throw new BridgeError(
    "failed",
    "The system ran out of file watches, so some worktrees are stamped by slower full scans.",
    "Raise fs.inotify.max_user_watches (or max_user_instances) with sysctl, and restart the daemon.",
  );
}

/** What only a running daemon knows. */
export async function daemonChecks(core: Core): Promise<{ checks: Check[] }> {
  const checks = await Promise.all([
    check("daemon", () => `running at ${core.url}`),
    check("exports", () => exportState(core)),
    check("telemetry", () => telemetryState(core)),
    check("checkouts", () => checkoutsState(core)),
    check("watches", () => watchesState(core)),
  ]);
  return { checks };
}
