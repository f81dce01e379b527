import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { WorktreeId } from "../../contract/ids.ts";
import type { Context } from "./context.ts";

/** An intent in a restored inventory was settled long ago. Taking it back now would undo the work done since. */
export function dropIntents({ inventory, store }: Context): void {
  for (const { id } of store.all<{ id: WorktreeId }>("SELECT id FROM worktrees")) {
    const { path, phase } = inventory.get(id);
    const isThere = existsSync(path);
    if (phase === "creating" && !isThere) inventory.remove(id);
    else
      inventory.update(id, {
        phase: isThere || phase === "present" ? "present" : "reclaimed",
        unfinishedChange: undefined,
      });
  }
}

function foldersIn(folder: string): string[] {
  const found = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return found.filter((each) => each.isDirectory()).map((each) => join(folder, each.name));
}

/** Checkouts in the data directory that the inventory has no record of. */
export function unknownCheckouts({ home, inventory }: Context): string[] {
  return foldersIn(join(home, "worktrees"))
    .flatMap(foldersIn)
    .filter((path) => existsSync(join(path, ".git")) && inventory.at(path).length === 0);
}
