import type { WorkspaceSettings } from "../../contract/repo-settings.ts";
import type { Store } from "../../store/store.ts";
import type { Clock } from "../../system/clock.ts";
import type { Log } from "../../system/log.ts";
import type { KeyedMutex } from "../../system/mutex.ts";
import type { Inventory } from "./inventory.ts";
import type { FileStates } from "./stamps/file-states.ts";
import type { PathLists } from "./stamps/path-lists.ts";
import type { Stamper } from "./stamps/stamper.ts";

export type WorkspaceDeps = { store: Store; home: string; clock: Clock; log: Log; settings: () => WorkspaceSettings };

/** What the operations of this tree share. */
export type Context = WorkspaceDeps & {
  inventory: Inventory;
  stamper: Stamper;
  fileStates: FileStates;
  pathLists: PathLists;
  /** By worktree id for a whole operation; by common git directory, briefly, while git's list of worktrees changes. */
  locks: KeyedMutex<string>;
};
