import type { WorktreeId } from "../../contract/ids.ts";
import type { WorkspaceSettings } from "../../contract/repo-settings.ts";
import type { Store } from "../../store/store.ts";
import type { Clock } from "../../system/clock.ts";
import type { Log } from "../../system/log.ts";
import type { KeyedMutex } from "../../system/mutex.ts";
import type { Background } from "./background.ts";
import type { Inventory, WorktreeRecord } from "./inventory.ts";
import type { FileStates } from "./stamps/file-states.ts";
import type { PathLists } from "./stamps/path-lists.ts";
import type { Stamper } from "./stamps/stamper.ts";

export type WorkspaceDeps = { store: Store; home: string; clock: Clock; log: Log; settings: () => WorkspaceSettings };

/** What the operations of this tree share. */
export type Context = WorkspaceDeps & {
  inventory: Inventory;
  stamper: Stamper;
  background: Background;
  fileStates: FileStates;
  pathLists: PathLists;
  /** By worktree id for a whole operation; by common git directory, briefly, while git's list of worktrees changes. */
  locks: KeyedMutex<string>;
};

/** Runs `work` while no other operation changes this worktree, with its record as it is by then. */
export function exclusively<T>(
  context: Context,
  id: WorktreeId,
  work: (worktree: WorktreeRecord) => Promise<T>,
): Promise<T> {
  return context.locks.run(id, () => work(context.inventory.get(id)));
}
