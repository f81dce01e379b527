import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Git } from "./git.ts";
import { noteOwn } from "./program.ts";

type Question = { resolve: (fields: string[]) => void; reject: (error: Error) => void };

/** A git that stays running and answers each question with `fields` fields, which saves a start for each. */
export class GitHelper {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #waiting: Question[] = [];
  readonly #closed: Promise<void>;
  #hasEnded = false;

  constructor(git: Git, args: string[], answer: { separator: string; fields: number }) {
    this.#child = spawn("git", [...git.flags, ...args], { cwd: git.dir, env: { ...git.env, GIT_FLUSH: "1" } });
    noteOwn(this.#child);
    let partial = "";
    let fields: string[] = [];
    this.#child.stdout.setEncoding("latin1").on("data", (text: string) => {
      const parts = (partial + text).split(answer.separator);
      partial = parts.pop() ?? "";
      for (const part of parts) {
        if (fields.push(part) < answer.fields) continue;
        this.#waiting.shift()?.resolve(fields);
        fields = [];
      }
    });
    this.#child.stderr.resume();
    this.#child.stdin.on("error", () => {});
    this.#closed = new Promise<void>((resolve) => this.#child.on("error", () => resolve()).on("close", resolve)).then(
      () => {
        this.#hasEnded = true;
        for (const { reject } of this.#waiting.splice(0)) reject(new Error(`git ${args[0]} has ended`));
      },
    );
  }

  ask(question: string): Promise<string[]> {
    if (this.#hasEnded) return Promise.reject(new Error("git has ended"));
    this.#child.stdin.write(question, "latin1");
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  end(): Promise<void> {
    this.#child.kill();
    // A filter that git started may hold these open.
    for (const stream of this.#child.stdio) stream?.destroy();
    return this.#closed;
  }
}
