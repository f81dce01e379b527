import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createRequire } from "node:module";
import type { IPty } from "@lydell/node-pty";
import type { Environment } from "../../contract/caller.ts";
import { BridgeError, messageOf } from "../../contract/errors.ts";
import { limits } from "../../contract/limits.ts";
import type { Family } from "../../providers/supervision.ts";

const keptChars = 1024 * 1024;

export type Launch = { command: string[]; cwd: string; env: Environment; cols: number; rows: number };

/** A program on a pseudo-terminal, and the end of what it has printed. Readers pull, so none can be flooded. */
class Terminal {
  readonly id = randomUUID();
  exitCode: number | null = null;
  written = 0;
  #kept = "";
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly pty: IPty,
    private readonly family: Family,
  ) {
    pty.onData((text) => {
      this.written += text.length;
      this.#kept += text;
      if (this.#kept.length > 2 * keptChars) this.#kept = this.#kept.slice(-keptChars);
      this.#changes.emit("change");
    });
    pty.onExit(({ exitCode, signal }) => {
      this.exitCode = signal ? 128 + signal : exitCode;
      this.#changes.emit("change");
    });
  }

  async read(after: number, signal?: AbortSignal) {
    if (after >= this.written && this.exitCode === null)
      await once(this.#changes, "change", { signal }).catch(() => {});
    const unread = Math.min(this.written - after, keptChars);
    return { text: unread > 0 ? this.#kept.slice(-unread) : "", next: this.written, exitCode: this.exitCode };
  }

  write(text: string): void {
    if (this.exitCode === null) this.pty.write(text);
  }

  resize(cols: number, rows: number): void {
    if (this.exitCode === null) this.pty.resize(cols, rows);
  }

  async end(): Promise<void> {
    await this.family.census();
    // An interactive shell ignores SIGTERM.
    if (this.exitCode === null) this.pty.kill("SIGHUP");
    await this.family.end();
  }
}

/** One terminal for each key. They belong to the daemon, so a page can leave and come back. */
export class Terminals {
  readonly #byKey = new Map<string, Terminal>();
  /** Loaded now, while the package is surely there. A platform that it has no binary for loses only terminals. */
  readonly #library = new Promise<typeof import("@lydell/node-pty")>((resolve) =>
    resolve(createRequire(__filename)("@lydell/node-pty")),
  ).catch(
    (error) => new BridgeError("failed", `Terminals do not work here: ${messageOf(error)}`, "Use `bridge exec`."),
  );

  async open(key: string, family: Family, { command: [program = "", ...args], cwd, env, cols, rows }: Launch) {
    const library = await this.#library;
    if (library instanceof BridgeError) throw library;
    const known = this.#byKey.get(key);
    if (known?.exitCode === null) return known;
    if (!known && this.#byKey.size >= limits.terminals) {
      throw new BridgeError("too_large", `${limits.terminals} terminals are open already.`, "Close one.");
    }
    const pty = family.enlist({ ...env, COLORTERM: "truecolor" }, (marked) =>
      library.spawn(program, args, { name: "xterm-256color", cwd, env: marked, cols, rows }),
    );
    const terminal = new Terminal(pty, family);
    this.#byKey.set(key, terminal);
    await known?.end();
    return terminal;
  }

  get(id: string): Terminal {
    const terminal = this.#byKey.values().find((candidate) => candidate.id === id);
    if (terminal) return terminal;
    throw new BridgeError("not_found", "That terminal has ended.", "Open a new one.");
  }

  async close(id: string): Promise<void> {
    const terminal = this.get(id);
    await terminal.end();
    for (const [key, candidate] of this.#byKey) if (candidate === terminal) this.#byKey.delete(key);
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#byKey.values()].map((terminal) => terminal.end()));
  }

  get areRunning(): boolean {
    return this.#byKey.values().some((terminal) => terminal.exitCode === null);
  }
}
