import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { forEachPaced } from "./pace.ts";

/** `started` tells a process from any other that had or will have its pid, across reboots too. */
export type ProcessRow = { pid: number; parent: number; group: number; started: string; marked: boolean };

export type ProcessTable = {
  /** Live processes; `marked` says whether `mark` is in the environment that one started with. */
  list(mark: string): Promise<ProcessRow[]>;
  startOf(pid: number): Promise<string | undefined>;
};

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    // It has exited, or is another user's.
    return "";
  }
}

let bootId: string | undefined;

function procRow(pid: number): Omit<ProcessRow, "marked"> | undefined {
  const stat = readProc(`${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!stat || fields[0] === "Z") return undefined;
  bootId ??= readProc("sys/kernel/random/boot_id").trim();
  return { pid, parent: Number(fields[1]), group: Number(fields[2]), started: `${bootId} ${fields[19]}` };
}

export const procTable: ProcessTable = {
  async list(mark) {
    const rows: ProcessRow[] = [];
    await forEachPaced(readdirSync("/proc").map(Number).filter(Boolean), (pid) => {
      const row = procRow(pid);
      if (row) rows.push({ ...row, marked: readProc(`${pid}/environ`).includes(mark) });
    });
    return rows;
  },
  startOf: async (pid) => procRow(pid)?.started,
};

async function ps(selection: string[], mark: string): Promise<ProcessRow[]> {
  const columns = ["-o", "pid=,ppid=,pgid=,stat=,lstart=,command="];
  const options = { env: { PATH: "/usr/bin:/bin", LC_ALL: "C", TZ: "UTC" }, maxBuffer: 256 * 1024 * 1024 };
  const { stdout } = await promisify(execFile)("ps", [...selection, ...columns], options);
  return [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.{24})(.*)$/gm)].map((match) => ({
    pid: Number(match[1]),
    parent: Number(match[2]),
    group: Number(match[3]),
    started: match[4] ?? "",
    marked: match[5]?.includes(mark) ?? false,
  }));
}

/** For systems without /proc. `e` makes ps print each environment after the command. */
export const psTable: ProcessTable = {
  list: (mark) => ps(["axeww"], mark),
  startOf: async (pid) => (await ps(["-p", String(pid)], "").catch(() => []))[0]?.started,
};

export const processTable = process.platform === "linux" ? procTable : psTable;
