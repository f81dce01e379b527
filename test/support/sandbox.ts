import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { post } from "../../src/cli/transport.ts";

export const executable = fileURLToPath(new URL("../../dist/bridge.cjs", import.meta.url));
const scriptedAgent = fileURLToPath(new URL("scripted-agent.mjs", import.meta.url));

export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** Resolves with the first truthy value of `look`. */
export async function eventually(look, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`still not so after ${timeoutMs} ms: ${look}`);
}

/** A process that has exited but was never reaped counts as gone. */
export function isAlive(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).startsWith("Z");
  } catch {
    return false;
  }
}

/** A user's machine in miniature: a fresh HOME, a repository, and an environment that inherits only PATH. */
export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), "bridge-")));
  home = join(this.root, ".bridge");
  repo = join(this.root, "repo");
  env = { PATH: process.env.PATH, HOME: this.root, BRIDGE_HOME: this.home, GIT_CONFIG_NOSYSTEM: "1" };
  #children = new Set();

  /** `config` goes at the top of config.toml. The provider `scripted` is test/support/scripted-agent.mjs. */
  constructor({ files = { "a.txt": "a\n", "src/b.txt": "b\n" }, config = "" } = {}) {
    const command = JSON.stringify([process.execPath, scriptedAgent]);
    writeFiles(this.root, {
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
      ".bridge/config.toml": `port = 0\n${config}\n[providers.scripted]\ncommand = ${command}\n`,
    });
    this.makeRepository(this.repo, files);
  }

  makeRepository(dir, files) {
    this.git(this.root, "init", "-q", dir);
    if (!files) return dir;
    writeFiles(dir, files);
    this.git(dir, "add", "-A");
    this.git(dir, "commit", "-q", "-m", "first");
    return dir;
  }

  /** Adds tables to the end of config.toml. */
  configure(toml) {
    appendFileSync(join(this.home, "config.toml"), `\n${toml}\n`);
  }

  git(cwd, ...args) {
    return execFileSync("git", args, { cwd, env: this.env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  }

  /** Starts the built executable. `output` grows as it prints; `done` resolves when it exits. */
  start(args, { cwd = this.repo, env = {}, input = "" } = {}) {
    const child = spawn(process.execPath, [executable, ...args], { cwd, env: { ...this.env, ...env } });
    this.#children.add(child);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.stdin.on("error", () => {}).end(input);
    const done = once(child, "close").then(([code]) => {
      this.#children.delete(child);
      return { code, ...output };
    });
    return { child, output, done };
  }

  bridge(args, options = {}) {
    return this.start(args, options).done;
  }

  /** Runs a command with --json, and throws unless it exits with `code`. */
  async json(args, { code = 0, ...options } = {}) {
    const result = await this.bridge(["--json", ...args], options);
    if (result.code === code) return JSON.parse(result.stdout);
    throw new Error(`bridge ${args.join(" ")} exited ${result.code}, not ${code}\n${result.stdout}${result.stderr}`);
  }

  /** A new task whose first turn runs `command`. */
  shell(command, ...flags) {
    return this.json(["run", "--provider", "shell", ...flags, command]);
  }

  get daemon() {
    return JSON.parse(readFileSync(join(this.home, "daemon.json"), "utf8"));
  }

  /** Calls a running daemon over HTTP, such as `api("sessions/list")`, without the cost of starting the CLI. */
  api(path, input = {}, { signal } = {}) {
    return post(this.daemon, path, input, { caller: { cwd: this.repo, env: this.env }, signal });
  }

  async entries(session, options = {}) {
    return (await this.api("conversation/log", { session, limit: 10_000, ...options })).entries;
  }

  nextApproval(session) {
    return eventually(async () => (await this.api("approvals/list", { session })).approvals[0]);
  }

  async killDaemon() {
    const { pid } = this.daemon;
    process.kill(pid, "SIGKILL");
    await eventually(() => !isAlive(pid));
  }

  async close() {
    for (const child of this.#children) child.kill("SIGKILL");
    if (existsSync(join(this.home, "daemon.json"))) await this.bridge(["daemon", "stop"], { cwd: this.root });
    await rm(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A prompt that makes the provider `scripted` take these steps. */
export function steps(...list) {
  return `steps:${JSON.stringify(list)}`;
}
