import type { Store } from "../../../store/store.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { DirtyState } from "./dirty-state.ts";

const nodesPerTransaction = 200;

/** The list of paths behind each stamp, in bridge.db. */
export class PathLists {
  readonly #saved = new WeakSet<DirtyState>([DirtyState.clean]);

  constructor(private readonly store: Store) {}

  async save(state: DirtyState): Promise<void> {
    await forEachPaced(this.#batches(state), (nodes) => {
      this.store.transaction(() => {
        for (const node of nodes) {
          const sql = "INSERT OR IGNORE INTO stamp_nodes (digest, body) VALUES (unhex(?), ?)";
          this.store.run(sql, node.digest, node.body());
        }
      });
      for (const node of nodes) this.#saved.add(node);
    });
  }

  load(digest: string, known?: DirtyState): Promise<DirtyState | null> {
    const sql = "SELECT body FROM stamp_nodes WHERE digest = unhex(?)";
    return DirtyState.load(digest, (node) => this.store.get<{ body: string }>(sql, node)?.body, known);
  }

  *#batches(state: DirtyState): Generator<DirtyState[]> {
    const nodes = this.#unsaved(state);
    while (nodes.length > 0) yield nodes.splice(0, nodesPerTransaction);
  }

  /** Children come first, so that a stored node is always complete. */
  #unsaved(node: DirtyState): DirtyState[] {
    return this.#saved.has(node) ? [] : [...node.children.flatMap((child) => this.#unsaved(child)), node];
  }
}
