import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import { ownTick } from "../../../system/pace.ts";

export type Outcome = { code: number; stdout: Buffer; stderr: string };

export type ProgramOptions = {
  cwd: string;
  env: Environment;
  input?: Buffer | string;
  /** Takes stdout as it comes, instead of the outcome. */
  onStdout?: (chunk: Buffer) => void;
  signal?: AbortSignal;
};

const keptStderrChars = 16_000;

const lingerMs = 1000;
const rememberedMs = 30_000;

/** Bridge's own recent programs. One that reads a checkout is not somebody working in it. */
export const ownPids = new Set<number | undefined>();

export function noteOwn(child: ChildProcess): void {
  // The timer holds the number alone: the child would keep all of its output alive.
  const { pid } = child;
  ownPids.add(pid);
  child.on("exit", () => setTimeout(() => ownPids.delete(pid), rememberedMs).unref());
}

/** Runs a program to its end. Only a failure to start it throws. */
export async function runProgram(program: string, args: string[], options: ProgramOptions): Promise<Outcome> {
  const { cwd, env, input, onStdout, signal } = options;
  // Starting a process blocks, and ten agents that finish at once start a hundred.
  await ownTick();
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, signal });
    noteOwn(child);
    // Something that a hook left running may hold the pipes open. All that the program wrote is read by then.
    let linger: NodeJS.Timeout | undefined;
    const stopReading = () => [child.stdout, child.stderr].map((stream) => stream.destroy());
    child.on("exit", () => (linger = setTimeout(() => setImmediate(stopReading), lingerMs)));
    child.on("close", () => clearTimeout(linger));
    const chunks: Buffer[] = [];
    let stderr = "";
    child.stdout.on("data", onStdout ?? ((chunk: Buffer) => chunks.push(chunk)));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-keptStderrChars);
    });
    // A program may exit without reading its input; its exit code tells the story.
    child.stdin.on("error", () => {}).end(input);
    child.on("error", (error) => reject(cannotStart(program, cwd, error)));
    child.on("close", (code) => resolve({ code: code ?? 128, stdout: Buffer.concat(chunks), stderr: stderr.trim() }));
  });
}

function cannotStart(program: string, cwd: string, error: Error): BridgeError {
  return existsSync(cwd)
    ? new BridgeError("failed", `Could not run ${program}: ${error.message}.`, `Check that ${program} is on your PATH.`)
    : new BridgeError("not_found", `The folder ${cwd} does not exist.`, "Check the path.");
}
