import { readFileSync, statSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { builtAt, version } from "../contract/build.ts";
import { daemonEnvironment } from "../contract/caller.ts";
import { BridgeError, type ErrorCode } from "../contract/errors.ts";
import type { DaemonAddress, Local } from "../contract/local.ts";
import { post, type Sending, Unreachable } from "./transport.ts";

export const daemonFlags = [
  // When git and agents fill every core, a collection that waits for its helper threads stalls for 100 ms or more.
  "--single-threaded-gc",
  // Buffers are freed only by a collection, so a flood of output would pile up between rare ones.
  "--max-semi-space-size=4",
];

export type Host = { executable: string; local(): Local };

/** What a starting daemon tells the process that started it. */
export type StartReport = { address: DaemonAddress } | { error: { code: ErrorCode; message: string; hint: string } };

const startDeadlineMs = 30_000;
const stopDeadlineMs = 15_000;
const pollMs = 10;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Finds, starts and stops the daemon of one data directory. */
export class DaemonLink {
  #address: Promise<DaemonAddress> | undefined;

  constructor(
    readonly home: string,
    private readonly host: Host,
    private readonly notice: (text: string) => void,
  ) {}

  /** Calls a procedure, starting the daemon if need be and waiting out a migration. */
  async call(path: string, input: unknown, sending: Sending): Promise<unknown> {
    let toldOfMigration = false;
    for (let restarts = 0; ;) {
      try {
        return await post(await this.connect(), path, input, sending);
      } catch (error) {
        if (error instanceof Unreachable && restarts++ < 2) this.#address = this.#start();
        else if (error instanceof BridgeError && error.code === "migrating") {
          if (!toldOfMigration) this.notice(error.message);
          toldOfMigration = true;
          await sleep(200);
        } else throw error instanceof Unreachable ? this.#unanswered() : error;
      }
    }
  }

  connect(): Promise<DaemonAddress> {
    this.#address ??= this.#findOrStart();
    return this.#address;
  }

  /** The daemon that is answering now. Starts none. */
  async running(): Promise<DaemonAddress | null> {
    const address = this.#recorded();
    const signal = AbortSignal.timeout(5000);
    if (!address || !(await post(address, "daemon/status", {}, { signal }).catch(() => null))) return null;
    this.#address = Promise.resolve(address);
    return address;
  }

  /** Resolves once it has exited. It goes by signal and by lock, so it works on a daemon of any version, or a hung one. */
  async stop(): Promise<boolean> {
    const isLocked = () => this.host.local().isLocked(this.home);
    const began = Date.now();
    let signalled: number | undefined;
    this.#address = undefined;
    while (isLocked()) {
      const pid = this.#recorded()?.pid;
      const isLate = Date.now() - began > stopDeadlineMs;
      if (pid && (pid !== signalled || isLate)) process.kill(pid, isLate ? "SIGKILL" : "SIGTERM");
      else if (isLate) throw this.#unanswered();
      signalled = pid ?? signalled;
      await sleep(pollMs);
    }
    // The lock goes a moment before the process does.
    for (let waited = 0; signalled && isAlive(signalled) && waited < 500; waited += pollMs) await sleep(pollMs);
    return signalled !== undefined;
  }

  /** A call carries the caller's keys, so none goes to the port of a daemon that has died. */
  #recorded(): DaemonAddress | null {
    const file = join(this.home, "daemon.json");
    try {
      const address: DaemonAddress = JSON.parse(readFileSync(file, "utf8"));
      const isFromThisBoot = statSync(file).mtimeMs > Date.now() - uptime() * 1000;
      return isAlive(address.pid) && (isFromThisBoot || this.host.local().isLocked(this.home)) ? address : null;
    } catch {
      return null;
    }
  }

  async #findOrStart(): Promise<DaemonAddress> {
    const address = this.#recorded();
    if (!address) return this.#start();
    if (address.builtAt >= builtAt) return address;
    const reply = await post(address, "daemon/stop", { ifIdle: true }).catch(() => ({ stopping: true }));
    if (reply.stopping) return this.#start(address.pid);
    this.notice(
      `The daemon is an older build (${address.version}; this is ${version}) and is busy. ` +
        "It is replaced once it is idle, or now by `bridge daemon stop`.",
    );
    return address;
  }

  /** Several commands may start one at once. One wins the lock, and the rest find it. */
  async #start(outgoing?: number): Promise<DaemonAddress> {
    for (const began = Date.now(); Date.now() - began < startDeadlineMs; await sleep(pollMs)) {
      const report = await this.#spawn();
      if ("address" in report) return report.address;
      const { code, message, hint } = report.error;
      if (code !== "busy") throw new BridgeError(code, message, hint);
      const address = await this.running();
      if (address && address.pid !== outgoing) return address;
    }
    throw this.#unanswered();
  }

  async #spawn(): Promise<StartReport> {
    const { spawn } = await import("node:child_process");
    const args = [...daemonFlags, this.host.executable, "daemon", "start", "--foreground"];
    const child = spawn(process.execPath, args, {
      cwd: "/",
      env: { ...daemonEnvironment(process.env), BRIDGE_HOME: this.home },
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    const hint = "Run `bridge daemon start --foreground` to see why.";
    const report = await new Promise<StartReport>((resolve) => {
      child.once("message", (message) => resolve(message as StartReport));
      child.once("disconnect", () =>
        resolve({ error: { code: "daemon", message: "The daemon could not start.", hint } }),
      );
    });
    if (child.connected) child.disconnect();
    child.unref();
    return report;
  }

  #unanswered(): BridgeError {
    const hint = `Run \`bridge daemon stop\`, and see ${join(this.home, "bridge.log")}.`;
    return new BridgeError("daemon", `The process that holds ${this.home} is not answering.`, hint);
  }
}
