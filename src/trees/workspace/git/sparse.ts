import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../../../store/ids.ts";
import type { Git } from "./git.ts";
import { IndexListing } from "./index-listing.ts";
import { requireLayout } from "./layout.ts";
import type { GitPath } from "./paths.ts";
import { type Entries, withPrivateIndex, writeTree } from "./trees.ts";

/** Those of `entries` that a sparse checkout leaves out. Git before 2.41 can be asked only by checking them out. */
export async function leftOutBySparse(git: Git, scratch: string, entries: Entries): Promise<GitPath[]> {
  const { gitDir } = requireLayout(git.dir);
  if (entries.size === 0 || !existsSync(join(gitDir, "info/sparse-checkout"))) return [];
  if ((await git.ask(["config", "--type=bool", "core.sparseCheckout"])) !== "true") return [];
  const folder = join(scratch, newId());
  mkdirSync(folder);
  const trial = withPrivateIndex(git.in(folder), `${folder}.index`).with({
    env: { GIT_DIR: gitDir, GIT_WORK_TREE: folder },
    config: ["core.sparseCheckout=true"],
  });
  await trial.run(["read-tree", "-m", "-u", "--no-recurse-submodules", await writeTree(git, scratch, null, entries)]);
  const listing = await IndexListing.read(trial);
  return listing.unwatched.map((start) => listing.entryAt(start)).flatMap(({ tag, path }) => (tag === "S" ? path : []));
}
