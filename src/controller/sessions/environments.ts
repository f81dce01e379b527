import { execFile } from "node:child_process";
import { userInfo } from "node:os";
import { daemonEnvironment, type Environment } from "../../contract/caller.ts";
import type { SessionId, TurnId } from "../../contract/ids.ts";

const maxHeld = 1000;
const loginTimeoutMs = 10_000;
const marker = "\0bridge-environment\0";

/** What a new terminal would have. Profiles may print, so the answer follows a marker. */
function readLoginEnvironment(): Promise<Environment> {
  const { shell, username } = userInfo();
  const env = { ...daemonEnvironment(process.env), USER: username, LOGNAME: username, SHELL: shell ?? "/bin/sh" };
  const script = `printf '${marker.replaceAll("\0", "\\000")}'; /usr/bin/env -0`;
  const options = { env, cwd: "/", timeout: loginTimeoutMs, killSignal: "SIGKILL" } as const;
  return new Promise((resolve) => {
    const child = execFile(env.SHELL, ["-l", "-i", "-c", script], options, (_failure, stdout) => {
      const pairs = [...(stdout.split(marker)[1] ?? "").matchAll(/([^=\0]+)=([^\0]*)\0/g)];
      resolve({ ...env, ...Object.fromEntries(pairs.map((pair) => pair.slice(1))) });
    });
    child.stdin?.end();
  });
}

/** The environments of callers. They hold keys, so they live in memory only. */
export class Environments {
  readonly #held = new Map<SessionId | TurnId, Environment>();
  #login: Promise<Environment> | undefined;

  /** The caller's; with no caller the session's last one, else the login shell's. */
  async of(call: { env?: Environment }, session?: SessionId): Promise<Environment> {
    const known = call.env ?? (session && this.#held.get(session));
    if (known) return known;
    this.#login ??= readLoginEnvironment();
    return this.#login;
  }

  held(owner: SessionId | TurnId): Environment | undefined {
    return this.#held.get(owner);
  }

  hold(owner: SessionId | TurnId, env: Environment | undefined): void {
    if (!env) return;
    this.#held.delete(owner);
    this.#held.set(owner, env);
    const [oldest] = this.#held.keys();
    if (oldest && this.#held.size > maxHeld) this.#held.delete(oldest);
  }

  release(owner: SessionId | TurnId): void {
    this.#held.delete(owner);
  }
}
