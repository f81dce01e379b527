import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { Environment } from "../../contract/caller.ts";
import { BridgeError } from "../../contract/errors.ts";
import { withoutGitVariables } from "../../contract/git-environment.ts";
import type { WorktreeId } from "../../contract/ids.ts";
import { type CheckResult, CommandName, type CommandRun, type RepoCommand } from "../../contract/workspace.ts";
import type { Progress } from "./checkouts/checkout.ts";
import { type Context, exclusively } from "./context.ts";
import { requireCheckout, type WorktreeRecord } from "./inventory.ts";
import { type SettingsPlace, settingsLayers } from "./settings.ts";

export type RunOptions = Progress & { signal?: AbortSignal };
type Place = SettingsPlace & Pick<WorktreeRecord, "repository">;

const keptOutputChars = 8000;
const lastOutputMs = 200;

/** The repository's commands. Those of bridge.toml are trusted only once the user has accepted that exact text. */
export function commandsOf(context: Context, place: Place): RepoCommand[] {
  const { repo, own } = settingsLayers(context.settings(), place);
  const sql = "SELECT 1 FROM trusted_commands WHERE repository = ? AND name = ? AND command = ?";
  return CommandName.options.flatMap((name) => {
    const command = own[name] ?? repo[name];
    if (!command?.trim()) return [];
    return { name, command, trusted: name in own || !!context.store.get(sql, place.repository, name, command) };
  });
}

export function commandOf(context: Context, place: Place, name: CommandName): RepoCommand | undefined {
  return commandsOf(context, place).find((command) => command.name === name);
}

export function trust(context: Context, place: Place, commands: Pick<RepoCommand, "name" | "command">[]): void {
  for (const { name, command } of commands) {
    context.store.run("INSERT OR IGNORE INTO trusted_commands VALUES (?, ?, ?)", place.repository, name, command);
  }
}

export function variablesOf({ port, source }: WorktreeRecord): Environment {
  return { BRIDGE_PORT: String(port), ...(source && { BRIDGE_SOURCE: source }) };
}

/** Ends its process group if the pipe on descriptor 3 closes without a word, as it does when the daemon dies. */
const guardedShell = '(read -r _ <&3 || kill -KILL 0) >/dev/null 2>&1 & exec sh -c "$1" 2>&1 3<&-';

export async function runCommand(worktree: WorktreeRecord, command: string, o: RunOptions): Promise<CommandRun> {
  o.signal?.throwIfAborted();
  const env = { ...withoutGitVariables(o.env), ...variablesOf(worktree) };
  const child = spawn("/bin/sh", ["-c", guardedShell, "sh", command], {
    cwd: worktree.path,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  const lifeline = (child.stdio[3] as Writable).on("error", () => {});
  const stop = () => lifeline.destroy();
  o.signal?.addEventListener("abort", stop);
  let output = "";
  const collect = (text: string) => {
    output = (output + text).slice(-keptOutputChars);
    o.onProgress?.(text);
  };
  child.stdout?.setEncoding("utf8").on("data", collect);
  const closed = once(child, "close").catch(() => {});
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  o.signal?.removeEventListener("abort", stop);
  lifeline.end("done\n");
  // A server that the command left running keeps the pipe open.
  await Promise.race([closed, setTimeout(lastOutputMs)]);
  child.stdout?.off("data", collect).resume();
  return { command, exitCode: code ?? 128 + constants.signals[signal], output };
}

/** Runs `setup` if it is due and trusted. A failure leaves it due. */
export function runSetup(context: Context, id: WorktreeId, o: RunOptions): Promise<CommandRun | null> {
  return exclusively(context, id, async (worktree) => {
    const setup = worktree.needsSetup ? commandOf(context, worktree, "setup") : undefined;
    if (!setup?.trusted) return null;
    requireCheckout(worktree);
    o.onProgress?.(`Running setup: ${setup.command}\n`);
    const run = await runCommand(worktree, setup.command, o);
    const change = run.exitCode === 0 ? "set up" : "setup failed";
    context.inventory.update(id, { needsSetup: run.exitCode !== 0, setupFailed: run.exitCode !== 0 }, change);
    return run;
  });
}

export async function runCheck(context: Context, worktree: WorktreeRecord, o: RunOptions): Promise<CheckResult> {
  requireCheckout(worktree);
  const check = commandOf(context, worktree, "check");
  if (!check) {
    throw new BridgeError("refused", "This repository has no check.", 'Add `check = "npm test"` to its bridge.toml.');
  }
  if (!check.trusted) {
    throw new BridgeError(
      "refused",
      `The check in bridge.toml is not trusted: ${check.command}`,
      "Run `bridge trust`.",
    );
  }
  const { stamp } = await context.stamper.sight(worktree, { env: o.env, full: true });
  const run = await runCommand(worktree, check.command, o);
  o.signal?.throwIfAborted();
  const lastCheck = { ...run, stamp, at: context.clock.now() };
  const checked = context.inventory.update(worktree.id, { lastCheck }, "checked");
  return resultOf(context, checked, lastCheck, o.env);
}

export async function lastCheckOf(context: Context, worktree: WorktreeRecord, env: Environment) {
  return worktree.lastCheck ? resultOf(context, worktree, worktree.lastCheck, env) : null;
}

async function resultOf(
  context: Context,
  worktree: WorktreeRecord,
  check: WorktreeRecord["lastCheck"] & {},
  env: Environment,
): Promise<CheckResult> {
  const { stamp, at, ...run } = check;
  const { stamp: now } = await context.stamper.sight(worktree, { env });
  const stale = !stamp || stamp.head !== now?.head || stamp.dirty !== now.dirty;
  return { ...run, passed: run.exitCode === 0, stale, at: new Date(at).toISOString() };
}
