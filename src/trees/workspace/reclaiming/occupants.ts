import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Environment } from "../../../contract/caller.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { isInside } from "../git/paths.ts";
import { ownPids, runProgram } from "../git/program.ts";

/** A process, and every path that it has as its folder, its program or an open file. */
export type Occupant = { pid: number; name: string; paths: string[] };

/** A process may exit while it is being read, and other users' processes cannot be read at all. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

async function fromProc(): Promise<Occupant[]> {
  const occupants: Occupant[] = [];
  await forEachPaced(
    readdirSync("/proc").filter((name) => /^\d+$/.test(name)),
    (pid) => {
      const links = ["cwd", "exe", ...orNothing(() => readdirSync(`/proc/${pid}/fd`)).map((fd) => `fd/${fd}`)];
      const paths = links.flatMap((link) => orNothing(() => [readlinkSync(`/proc/${pid}/${link}`)]));
      const [name = ""] = orNothing(() => [readFileSync(`/proc/${pid}/comm`, "utf8").trim()]);
      occupants.push({ pid: Number(pid), name, paths });
    },
  );
  return occupants;
}

export async function fromLsof(env: Environment): Promise<Occupant[]> {
  const { stdout, stderr } = await runProgram("lsof", ["-n", "-P", "-w", "-F0pcn"], { cwd: "/", env });
  const occupants: Occupant[] = [];
  for (const field of stdout.toString().split(/\0\n?/)) {
    const last = occupants.at(-1);
    if (field.startsWith("p")) occupants.push({ pid: Number(field.slice(1)), name: "", paths: [] });
    else if (last && field.startsWith("c")) last.name = field.slice(1);
    else if (last && field.startsWith("n")) last.paths.push(field.slice(1));
  }
  if (occupants.length === 0) throw new Error(`lsof listed no process: ${stderr}`);
  return occupants;
}

export function allProcesses(env: Environment): Promise<Occupant[]> {
  return existsSync("/proc/self/fd") ? fromProc() : fromLsof(env);
}

export function occupantsOf(folder: string, all: Occupant[]): Occupant[] {
  return all.filter(
    ({ pid, paths }) => pid !== process.pid && !ownPids.has(pid) && paths.some((path) => isInside(path, folder)),
  );
}

/** Deleting a folder would also empty whatever is mounted inside it. */
export async function mountsInside(folder: string): Promise<string[]> {
  const decode = (point: string) =>
    point.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  const points = existsSync("/proc/self/mounts")
    ? readFileSync("/proc/self/mounts", "utf8")
        .split("\n")
        .map((line) => decode(line.split(" ")[1] ?? ""))
    : (await runProgram("/sbin/mount", [], { cwd: "/", env: {} })).stdout.toString().match(/(?<= on ).*(?= \()/g);
  return (points ?? []).filter((point) => isInside(point, folder));
}
