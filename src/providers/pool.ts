import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../contract/caller.ts";
import type { SessionId } from "../contract/ids.ts";
import type { Settings } from "../contract/settings.ts";
import { toolNames, toolServer } from "../contract/tools.ts";
import type { Store } from "../store/store.ts";
import type { Log } from "../system/log.ts";
import { KeyedMutex } from "../system/mutex.ts";
import type { Opening } from "./acp/session.ts";
import type { ProviderSession } from "./provider.ts";
import { ShellSession } from "./shell.ts";
import { Family } from "./supervision.ts";

export type Start = Pick<Opening, "launch" | "cwd" | "env" | "resume" | "signal">;

type Agent = { provider: ProviderSession; name: string; startedAs: string; token: string; family: Family };
type Held = { agent?: Agent; shell?: Family; idle?: NodeJS.Timeout };

/** Shells change these from one command to the next without the user meaning anything by it. */
const volatileVariables = new Set(["_", "OLDPWD", "PWD", "SHLVL", "COLUMNS", "LINES"]);

function fingerprint({ launch, cwd, env }: Omit<Start, "signal">): string {
  const variables = Object.entries(env).filter(([name]) => !volatileVariables.has(name));
  return JSON.stringify([launch.command, launch.env, cwd, variables.sort()]);
}

/** The provider processes of each session: kept between turns, and ended when idle. */
export class ProviderPool {
  readonly #held = new Map<SessionId, Held>();
  readonly #credentials = new Map<string, SessionId>();
  readonly #changing = new KeyedMutex<SessionId>();

  constructor(private readonly deps: { home: string; store: Store; log: Log; settings: () => Settings; url: string }) {}

  /** Keeps the session's processes until `rest`. */
  wake(session: SessionId): void {
    clearTimeout(this.#held.get(session)?.idle);
  }

  rest(session: SessionId, idleMs: number): void {
    const held = this.#held.get(session);
    if (held) held.idle = setTimeout(() => void this.close(session), idleMs).unref();
  }

  /** The provider that is running for a session, if any. */
  running(session: SessionId, name: string): ProviderSession | undefined {
    const agent = this.#held.get(session)?.agent;
    return agent?.name === name && agent.provider.alive ? agent.provider : undefined;
  }

  /** The running process that holds the session to resume, unless it was started with another caller's environment. */
  live(session: SessionId, start: Start): ProviderSession | undefined {
    const provider = this.running(session, start.launch.name);
    const isSame =
      provider?.id === start.resume?.id && this.#held.get(session)?.agent?.startedAs === fingerprint(start);
    return isSame ? provider : undefined;
  }

  /** Replaces the session's provider process with a new one. */
  start(session: SessionId, start: Start): Promise<ProviderSession> {
    return this.#changing.run(session, async () => {
      const held = this.#hold(session);
      await held.agent?.provider.close();
      const token = randomBytes(32).toString("base64url");
      const mcp = { name: toolServer, url: `${this.deps.url}/mcp`, token, tools: toolNames };
      this.#credentials.delete(held.agent?.token ?? "");
      this.#credentials.set(token, session);
      try {
        const family = new Family(this.deps.store);
        const provider = await this.open({ ...start, mcp }, family);
        held.agent = { provider, name: start.launch.name, startedAs: fingerprint(start), token, family };
        return provider;
      } catch (error) {
        this.#credentials.delete(token);
        throw error;
      }
    });
  }

  /** A provider process that belongs to no session. The caller closes it. */
  async open(start: Start & Pick<Opening, "mcp">, family = new Family(this.deps.store)): Promise<ProviderSession> {
    const { AcpSession } = await import("./acp/session.ts");
    const startMs = this.deps.settings().provider_start_seconds * 1000;
    return AcpSession.open({ ...start, family, startMs });
  }

  shell(session: SessionId, cwd: string, env: Environment): Promise<ProviderSession> {
    return this.#changing.run(session, () => {
      const held = this.#hold(session);
      held.shell ??= new Family(this.deps.store);
      return new ShellSession({ family: held.shell, cwd, env });
    });
  }

  /** The session whose MCP tools `token` is good for. It is good only while that session's provider is kept. */
  sessionOf(token: string): SessionId | undefined {
    return this.#credentials.get(token);
  }

  /** The pids of a session's provider and of all that it started. */
  async processesOf(session: SessionId): Promise<number[]> {
    return (await this.#held.get(session)?.agent?.family.census()) ?? [];
  }

  /** Where files that a provider must read from disk are put. It goes with the session's processes. */
  scratchFolder(session?: SessionId): string {
    return join(this.deps.home, "attachments", session ?? "");
  }

  /** Ends every process of a session. Never rejects. */
  close(session: SessionId): Promise<void> {
    return this.#changing.run(session, async () => {
      const held = this.#held.get(session);
      if (!held) return;
      this.#held.delete(session);
      this.#credentials.delete(held.agent?.token ?? "");
      clearTimeout(held.idle);
      const scratch = rm(this.scratchFolder(session), { recursive: true, force: true });
      await Promise.all([held.agent?.provider.close(), held.shell?.end(), scratch]).catch((err) =>
        this.deps.log.warn({ err, session }, "bridge: a provider did not close cleanly"),
      );
    });
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#held.keys()].map((session) => this.close(session)));
  }

  #hold(session: SessionId): Held {
    const held = this.#held.get(session) ?? {};
    this.#held.set(session, held);
    return held;
  }
}
