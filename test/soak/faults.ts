import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, writeFiles } from "../support/sandbox.ts";

/** The processes that have this sandbox as their HOME, and so were started by its daemon. */
export function processesOf(box) {
  const read = (pid, file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "latin1").split("\0");
    } catch {
      return [];
    }
  };
  return readdirSync("/proc")
    .filter((pid) => Number(pid) && read(pid, "environ").includes(`HOME=${box.root}`))
    .map((pid) => ({ pid: Number(pid), command: read(pid, "cmdline").join(" ") }));
}

/** A daemon that can be harmed from outside. Bridge itself has no hook for any of it. */
export class Victim {
  counts = {};
  #running;

  constructor(box, random) {
    Object.assign(this, { box, random });
    const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    writeFiles(box.root, {
      "bin/git": `#!/bin/sh
[ -e "$HOME/git-fails" ] && { echo "fatal: injected failure" >&2; exit 128; }
while [ -e "$HOME/git-hangs" ]; do sleep 0.1; done
exec ${git} "$@"`,
      "clock.cjs": `const now = Date.now;
let offset = 0;
Date.now = () => now() + offset;
process.on("SIGUSR2", () => (offset = Number(require("node:fs").readFileSync("${box.root}/clock", "utf8"))));`,
    });
    chmodSync(join(box.root, "bin/git"), 0o755);
    box.env.PATH = `${join(box.root, "bin")}:${box.env.PATH}`;
  }

  get pid() {
    return this.#running.child.pid;
  }

  async start() {
    const env = { NODE_OPTIONS: `--require ${join(this.box.root, "clock.cjs")}` };
    const running = this.box.start(["daemon", "start", "--foreground"], { env });
    this.#running = running;
    await eventually(() => running.output.stdout.includes("running") || running.child.exitCode !== null);
    await this.box.api("rules/list");
  }

  /** A daemon that dies by anything but `kill` has a fault. */
  assertAlive() {
    const { child, output } = this.#running;
    if ((child.exitCode ?? child.signalCode) !== null) throw new Error(`the daemon died by itself:\n${output.stderr}`);
  }

  async kill() {
    this.assertAlive();
    const exited = once(this.#running.child, "exit");
    this.#running.child.kill("SIGKILL");
    await exited;
    this.#count("daemon killed");
  }

  async inflict(name) {
    await this.#faults[name]();
    this.#count(name);
  }

  get faultNames() {
    return Object.keys(this.#faults);
  }

  #count(name) {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  async #flagFor(name, ms) {
    writeFileSync(join(this.box.root, name), "");
    await sleep(ms);
    rmSync(join(this.box.root, name));
  }

  #faults = {
    "provider killed": async () => {
      const find = () =>
        this.random.pick(processesOf(this.box).filter(({ command }) => command.includes("scripted-agent")));
      const { pid } = await eventually(find);
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It had just exited.
      }
    },
    // With a file size limit of zero, every write to a file fails as it does on a full disk.
    "disk full": async () => {
      const limit = (bytes) => execFileSync("prlimit", ["--pid", String(this.pid), `--fsize=${bytes}:unlimited`]);
      limit(0);
      await sleep(100 + this.random.below(1200));
      limit("unlimited");
    },
    "git failing": () => this.#flagFor("git-fails", 100 + this.random.below(500)),
    "git hanging": () => this.#flagFor("git-hangs", this.random.pick([300, 300, 300, 5500])),
    "client not reading": () => {
      const { url, token } = this.box.daemon;
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const stalled = request(`${url}/api/events/follow`, { method: "POST", headers, agent: false });
      stalled.on("response", (response) => response.on("error", () => {}).pause());
      stalled.on("error", () => {}).end('{"after":0}');
    },
    "clock jump": () => {
      writeFileSync(join(this.box.root, "clock"), String(this.random.pick([-400, -1, 1, 400]) * 86_400_000));
      process.kill(this.pid, "SIGUSR2");
    },
  };
}
