import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Api } from "../contract/api.ts";
import type { Environment } from "../contract/caller.ts";
import { BridgeError } from "../contract/errors.ts";
import { DaemonLink, type Host } from "./daemon-link.ts";
import { Keyboard } from "./keyboard.ts";
import { dim, Output, type Part } from "./output.ts";

/** What every command works with. */
export class Cli {
  readonly home = resolve(process.env.BRIDGE_HOME || join(homedir(), ".bridge"));
  readonly env = process.env as Environment;
  readonly out = new Output(process.stdout);
  readonly err = new Output(process.stderr);
  readonly keyboard = new Keyboard(this.err);
  readonly daemon: DaemonLink;
  readonly api = this.#client();
  json = false;

  constructor(readonly host: Host) {
    this.daemon = new DaemonLink(this.home, host, (text) => this.notice(text));
  }

  /** Prints a command's result: as one JSON document, or by `forPeople`. */
  print<T>(result: T, forPeople: (result: T) => void): void {
    if (this.json) this.out.json(result);
    else forPeople(result);
  }

  /** A line on stderr, below any text that is streaming. */
  notice(...parts: Part[]): void {
    this.out.finishLine();
    this.err.finishLine();
    this.err.line(...parts);
  }

  /** Makes calls whose progress, which the daemon sends with `progressTo`, shows on stderr. */
  async withProgress<T>(work: (api: Api) => Promise<T>): Promise<T> {
    const request = `${process.pid}-${Date.now()}`;
    const listening = new AbortController();
    const lines = await this.api.events.progress({ request }, { signal: listening.signal });
    await lines.next();
    const showing = (async () => {
      for await (const line of lines) this.notice(dim(line.trimEnd()));
    })();
    try {
      return await work(this.#client(request));
    } finally {
      // Lines that were sent before the answer may be a moment behind it, on their own connection.
      await new Promise(setImmediate);
      listening.abort();
      await showing;
    }
  }

  /** Asks before something that cannot simply be taken back. Show what it will do first. */
  async confirm(question: string, { yes }: { yes?: boolean }): Promise<void> {
    if (yes) return;
    if (!this.keyboard.isPresent) {
      throw new BridgeError("needs_confirmation", `${question} There is no terminal to ask on.`, "Pass --yes.");
    }
    if (!(await this.keyboard.agrees(question))) throw new BridgeError("refused", "Nothing was changed.", "");
  }

  #client(request?: string): Api {
    const procedure = (path: string) => (input: unknown, options?: { signal?: AbortSignal }) => {
      const caller = { cwd: currentFolder(), env: this.env, request };
      return this.daemon.call(path, input, { caller, signal: options?.signal });
    };
    const byName = (get: (name: string) => unknown) => new Proxy({}, { get: (_, name) => get(String(name)) });
    return byName((area) => byName((name) => procedure(`${area}/${name}`))) as Api;
  }
}

/** The user may be standing in a checkout that has since been reclaimed. */
export function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    return "/";
  }
}
