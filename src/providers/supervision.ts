import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../contract/caller.ts";
import type { Store } from "../store/store.ts";
import { type ProcessRow, type ProcessTable, processTable } from "../system/process-table.ts";

type Known = Pick<ProcessRow, "pid" | "started">;

const termGraceMs = 2000;
const killGraceMs = 3000;

/**
 * A program and all that it starts. Commands run in process groups of their own and outlive their parents,
 * so a family is found by descent, by group, and by a random mark that its environment passes down.
 */
export class Family {
  constructor(
    private readonly store: Store,
    private readonly table: ProcessTable = processTable,
    private readonly mark = randomBytes(16).toString("hex"),
    private readonly known: Known[] = [],
  ) {}

  async spawn([program = "", ...args]: string[], cwd: string, env: Environment) {
    const child: ChildProcessWithoutNullStreams = this.enlist(env, (marked) =>
      spawn(program, args, { cwd, env: marked, detached: true }),
    );
    await once(child, "spawn");
    // A write to a program that has exited is reported by its exit, not by the pipe.
    child.stdin.on("error", () => {});
    return child;
  }

  /** Makes a member of whatever `start` starts with the marked environment. */
  enlist<Child extends { pid?: number }>(env: Environment, start: (marked: Environment) => Child): Child {
    // Recorded first, so that the mark alone finds the process if the daemon dies right after starting it.
    this.#record({ pid: 0, started: "" });
    const child = start({ ...env, BRIDGE_FAMILY: this.mark });
    if (child.pid) void this.#remember(child.pid);
    return child;
  }

  /** SIGTERM, then SIGKILL. Resolves once no member is left. */
  async end(): Promise<void> {
    const began = performance.now();
    const warned = new Set<number>();
    for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 2, 200)) {
      const members = await this.#members();
      const waitedMs = performance.now() - began;
      if (members.length === 0) break;
      // What even SIGKILL cannot end stays on record for the next start.
      if (waitedMs > termGraceMs + killGraceMs) return;
      for (const { pid } of members) {
        if (waitedMs > termGraceMs) signal(pid, "SIGKILL");
        else if (!warned.has(pid)) signal(pid, "SIGTERM");
        warned.add(pid);
      }
      await sleep(pauseMs);
    }
    this.store.run("DELETE FROM processes WHERE mark = ?", this.mark);
  }

  /** Notes who is in the family now, while descent still shows it, and returns their pids. */
  async census(): Promise<number[]> {
    return (await this.#members()).map(({ pid }) => pid);
  }

  async #remember(pid: number): Promise<void> {
    const started = await this.table.startOf(pid);
    if (!started) return;
    this.known.push({ pid, started });
    try {
      this.#record({ pid, started });
    } catch {
      // The mark is on record, and finds it too.
    }
  }

  #record({ pid, started }: Known): void {
    this.store.run("INSERT OR IGNORE INTO processes (mark, pid, started) VALUES (?, ?, ?)", this.mark, pid, started);
  }

  async #members(): Promise<ProcessRow[]> {
    const rows = (await this.table.list(this.mark)).filter((row) => row.pid !== process.pid);
    const isKnown = (row: ProcessRow) => this.known.some((k) => k.pid === row.pid && k.started === row.started);
    const members = new Set(rows.filter((row) => row.marked || isKnown(row)));
    // A Set visits what is added while it is being walked.
    for (const member of members) {
      for (const row of rows) if (row.parent === member.pid || row.group === member.pid) members.add(row);
    }
    this.known.splice(0, this.known.length, ...members);
    return [...members];
  }
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has exited since it was listed.
  }
}

/** Ends what an earlier daemon left running. */
export async function endLeftovers(store: Store, table: ProcessTable = processTable): Promise<void> {
  const rows = store.all<Known & { mark: string }>("SELECT mark, pid, started FROM processes");
  const familyOf = (mark: string) =>
    new Family(
      store,
      table,
      mark,
      rows.filter((row) => row.mark === mark),
    );
  await Promise.all([...new Set(rows.map((row) => row.mark))].map((mark) => familyOf(mark).end()));
}
