import { dirname } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import { BridgeError } from "../../../contract/errors.ts";
import { withoutGitVariables } from "../../../contract/git-environment.ts";
import { splitRecords } from "./paths.ts";
import { type Outcome, type ProgramOptions, runProgram } from "./program.ts";

type Options = Pick<ProgramOptions, "input" | "onStdout" | "signal">;

/** Settings under which git trusts no shortcut to tell it that a file is unchanged. */
export const thorough = [
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.safecrlf=false",
];

export const withoutHooks = "core.hooksPath=/dev/null";
export const pathsFromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
export const flushed = "core.fsync=all";

/** Git, in one folder and with one caller's environment. */
export class Git {
  private constructor(
    readonly dir: string,
    readonly env: Environment,
    readonly flags: string[],
  ) {}

  /** For the root of a checkout, or a git directory. It never falls through to a repository around it. */
  static at(dir: string, env: Environment): Git {
    return Git.within(dir, env).with({ env: { GIT_CEILING_DIRECTORIES: dirname(dir) } });
  }

  /** For any folder: git looks upwards for the repository. */
  static within(dir: string, env: Environment): Git {
    return new Git(dir, { ...withoutGitVariables(env), GIT_TERMINAL_PROMPT: "0" }, ["--no-optional-locks"]);
  }

  /** The same settings, for the checkout at `dir`. */
  in(dir: string): Git {
    return new Git(dir, Git.at(dir, this.env).env, this.flags);
  }

  with({ env, config = [] }: { env?: Environment; config?: string[] }): Git {
    return new Git(this.dir, { ...this.env, ...env }, [...this.flags, ...config.flatMap((pair) => ["-c", pair])]);
  }

  /** For commands whose exit code is an answer. */
  attempt(args: string[], options: Options = {}): Promise<Outcome> {
    return runProgram("git", [...this.flags, ...args], { cwd: this.dir, env: this.env, ...options });
  }

  async run(args: string[], options?: Options): Promise<Buffer> {
    const outcome = await this.attempt(args, options);
    if (outcome.code !== 0) throw gitFailure(args, outcome);
    return outcome.stdout;
  }

  async text(args: string[], options?: Options): Promise<string> {
    return (await this.run(args, options)).toString().replace(/\n$/, "");
  }

  async lines(args: string[], options?: Options): Promise<string[]> {
    return (await this.text(args, options)).split("\n").filter(Boolean);
  }

  /** NUL-separated output, byte for byte. */
  async records(args: string[], options?: Options): Promise<string[]> {
    return [...splitRecords(await this.run(args, options))];
  }

  /** The output of a command that exits 1 for "no" or "none", which gives null. Any other failure throws. */
  async ask(args: string[], options?: Options): Promise<string | null> {
    const outcome = await this.attempt(args, options);
    if (outcome.code > 1) throw gitFailure(args, outcome);
    return outcome.code === 0 ? outcome.stdout.toString().replace(/\n$/, "") : null;
  }

  commitOf(revision: string): Promise<string | null> {
    return this.ask(["rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`]);
  }

  async isAncestor(ancestor: string, descendant: string): Promise<boolean> {
    return (await this.ask(["merge-base", "--is-ancestor", ancestor, descendant])) !== null;
  }
}

export function gitFailure(args: string[], { code, stdout, stderr }: Outcome): BridgeError {
  const cause = stderr || stdout.subarray(-2000).toString().trim() || `exit code ${code}`;
  return new BridgeError("git", `git ${args[0]} failed: ${cause}`, "Fix what git reports and try again.");
}
