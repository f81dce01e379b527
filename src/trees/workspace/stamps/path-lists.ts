import type { Store } from "../../../store/store.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { DirtyState } from "./dirty-state.ts";

const nodesPerTransaction = 200;

/** The list of paths behind each stamp, in bridge.db. */
export class PathLists {
  readonly #saved = new WeakSet<DirtyState>([DirtyState.clean]);

  constructor(private readonly store: Store) {}

  /** Stores all of a large list but for one transaction's worth, without holding up the event loop. */
  async saveMost(state: DirtyState): Promise<void> {
    const nodes = this.#unsaved(state);
    const batches: DirtyState[][] = [];
    while (nodes.length > nodesPerTransaction) batches.push(nodes.splice(0, nodesPerTransaction));
    await forEachPaced(batches, (batch) => this.store.transaction(() => this.#insert(batch)));
  }

  /** Stores what is left of the list in one transaction with `alongside`. */
  saveRest<T>(state: DirtyState, alongside: () => T): T {
    return this.store.transaction(() => {
      this.#insert(this.#unsaved(state));
      return alongside();
    });
  }

  load(digest: string, known?: DirtyState): Promise<DirtyState | null> {
    const sql = "SELECT body FROM stamp_nodes WHERE digest = unhex(?)";
    return DirtyState.load(digest, (node) => this.store.get<{ body: string }>(sql, node)?.body, known);
  }

  #insert(nodes: DirtyState[]): void {
    const sql = "INSERT OR IGNORE INTO stamp_nodes (digest, body) VALUES (unhex(?), ?)";
    for (const node of nodes) this.store.run(sql, node.digest, node.body());
    this.store.afterCommit(() => {
      for (const node of nodes) this.#saved.add(node);
    });
  }

  /** Children come first, so that a stored node is always complete. */
  #unsaved(node: DirtyState): DirtyState[] {
    return this.#saved.has(node) ? [] : [...node.children.flatMap((child) => this.#unsaved(child)), node];
  }
}
