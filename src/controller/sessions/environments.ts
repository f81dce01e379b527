import { spawn } from "node:child_process";
import { userInfo } from "node:os";
import { daemonEnvironment, type Environment } from "../../contract/caller.ts";
import type { SessionId, TurnId } from "../../contract/ids.ts";

const maxHeld = 1000;
const loginTimeoutMs = 10_000;
const loginKeptMs = 5 * 60_000;
const marker = "\0bridge-environment\0";

/** What a new terminal would have. Profiles may print, so the answer is put between markers. */
function readLoginEnvironment(): Promise<Environment> {
  const { shell, username } = userInfo();
  const env = { ...daemonEnvironment(process.env), USER: username, LOGNAME: username, SHELL: shell ?? "/bin/sh" };
  const printMarker = `printf '${marker.replaceAll("\0", "\\000")}'`;
  const script = `${printMarker}; /usr/bin/env -0; ${printMarker}`;
  // Detached, because an interactive shell would otherwise take over the terminal of a daemon in the foreground.
  const options = { env, cwd: "/", detached: true, timeout: loginTimeoutMs, killSignal: "SIGKILL" } as const;
  const child = spawn(env.SHELL, ["-l", "-i", "-c", script], { ...options, stdio: ["ignore", "pipe", "ignore"] });
  return new Promise((resolve) => {
    let printed = "";
    const finish = () => {
      child.stdout.destroy();
      const pairs = [...(printed.split(marker)[1] ?? "").matchAll(/([^=\0]+)=([^\0]*)\0/g)];
      resolve({ ...env, ...Object.fromEntries(pairs.map((pair) => pair.slice(1))) });
    };
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      printed += text;
      if (printed.split(marker).length > 2) finish();
    });
    // Something that a profile started, such as ssh-agent, may hold the pipe open for good.
    child.on("error", finish).on("exit", () => setTimeout(finish, 100));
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
    if (!this.#login) {
      this.#login = readLoginEnvironment();
      // So that an edited profile takes effect without a restart.
      setTimeout(() => {
        this.#login = undefined;
      }, loginKeptMs).unref();
    }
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
