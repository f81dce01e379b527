import { forEachPaced } from "../../../system/pace.ts";
import type { Git } from "./git.ts";
import { gitlinkMode } from "./index-listing.ts";
import { displayPath, type GitPath, splitRecords } from "./paths.ts";

/** How a path differs from HEAD. */
export type Difference = {
  /** Whether git sees something there on disk. */
  present: boolean;
  staged: boolean;
  intentToAdd?: boolean;
};

export type Status = {
  head: string | null;
  differences: Map<GitPath, Difference> /** The differing paths that are repositories of their own. */;
  repositories: GitPath[];
};

/** Spelled out in full, so that no `status.*` or `diff.*` setting changes the answer. */
const statusCommand = [
  "status",
  "--porcelain=v2",
  "-z",
  "--branch",
  "--no-ahead-behind",
  "--no-renames",
  "--untracked-files=all",
  "--ignore-submodules=dirty",
];

/** What differs from HEAD, among `only` or everywhere. It takes no lock and writes nothing. */
export async function readStatus(git: Git, o: { only?: GitPath[]; signal?: AbortSignal } = {}): Promise<Status> {
  const pathspecs = (o.only ?? []).map((path) => `:(literal)${displayPath(path)}`);
  const output = await git.run([...statusCommand, "--", ...pathspecs], { signal: o.signal });
  const status: Status = { head: null, differences: new Map(), repositories: [] };
  await forEachPaced(splitRecords(output), (record) => {
    const fields = record.split(" ");
    const [kind, states = ""] = fields;
    if (kind === "#" && states === "branch.oid" && fields[2] !== "(initial)") status.head = fields[2] ?? null;
    if (kind === "1") {
      const difference = { present: fields[5] !== "000000", staged: states[0] !== ".", intentToAdd: states === ".A" };
      status.differences.set(fields.slice(8).join(" "), difference);
      if (fields[5] === gitlinkMode) status.repositories.push(fields.slice(8).join(" "));
    }
    if (kind === "u")
      status.differences.set(fields.slice(10).join(" "), { present: fields[6] !== "000000", staged: true });
    if (kind === "?") {
      // A nested repository ends in a slash. A path removed from the index alone is listed twice.
      const path = record.slice(2).replace(/\/$/, "");
      if (record.endsWith("/")) status.repositories.push(path);
      status.differences.set(path, { present: true, staged: status.differences.has(path) });
    }
  });
  return status;
}
