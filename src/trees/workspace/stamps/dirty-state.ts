import { createHash } from "node:crypto";
import { forEachPaced } from "../../../system/pace.ts";
import type { GitPath } from "../git/paths.ts";

/** What is on disk at a path. For a nested repository, `content` is its own stamp, as `head:dirty`. */
export type FileState = { mode: string; content: string };

export type DirtyPath = {
  path: GitPath;
  file: FileState | null;
  /** Its index entries as `mode oid stage`, or `intentToAdd`. */
  index: string[];
};

export const intentToAdd = "intent-to-add";

/** Where nodes are kept by digest. */
export type NodeSource = (digest: string) => string | undefined;

const leafCapacity = 32;
const fanOut = 16;

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

type Placed = { route: string; path: GitPath; value: DirtyPath | null };

/**
 * The paths that differ from HEAD, as an immutable hash trie. Its shape depends only on what it holds, so equal states
 * have equal digests, and a change to one path hashes and stores a few small nodes however many paths are dirty.
 * A leaf lists its paths in byte order.
 */
export class DirtyState {
  static readonly clean = new DirtyState([], []);

  readonly digest: string;
  readonly size: number;

  private constructor(
    private readonly leaf: DirtyPath[],
    readonly children: DirtyState[],
  ) {
    this.size = children.reduce((sum, child) => sum + child.size, leaf.length);
    this.digest = sha256(this.body());
  }

  /** Null if any node is no longer kept. Nodes that `known` shares are not read again. */
  static async load(digest: string, source: NodeSource, known?: DirtyState): Promise<DirtyState | null> {
    if (digest === known?.digest) return known;
    if (digest === DirtyState.clean.digest) return DirtyState.clean;
    const body = source(digest);
    if (body === undefined) return null;
    const node: { paths?: [GitPath, FileState | null, string[]][]; children?: string[] } = JSON.parse(body);
    const children: (DirtyState | null)[] = [];
    await forEachPaced((node.children ?? []).entries(), async ([slot, child]) => {
      children.push(await DirtyState.load(child, source, known?.children[slot]));
    });
    if (!children.every((child) => child !== null)) return null;
    return new DirtyState(
      (node.paths ?? []).map(([path, file, index]) => ({ path, file, index })),
      children,
    );
  }

  body(): string {
    if (this.children.length > 0) return JSON.stringify({ children: this.children.map((child) => child.digest) });
    const paths = this.leaf.map(({ path, file, index }) => [
      path,
      file && { mode: file.mode, content: file.content },
      index,
    ]);
    return JSON.stringify({ paths });
  }

  get(path: GitPath): DirtyPath | undefined {
    const route = this.children.length > 0 ? sha256(path) : "";
    let node: DirtyState | undefined = this;
    for (let depth = 0; node?.children.length; depth++) node = node.children[slotOf(route, depth)];
    return node?.leaf.find((dirty) => dirty.path === path);
  }

  /** Every dirty path, in no useful order. Parts that `other` holds too may be left out. */
  *paths(other?: DirtyState): Generator<DirtyPath> {
    if (this.digest === other?.digest) return;
    yield* this.leaf;
    for (const [slot, child] of this.children.entries()) yield* child.paths(other?.children[slot]);
  }

  /** This state with `changes` made. Null makes a path clean. */
  async with(changes: Map<GitPath, DirtyPath | null>): Promise<DirtyState> {
    const placed: Placed[] = [];
    await forEachPaced(changes, ([path, value]) => placed.push({ route: sha256(path), path, value }));
    return this.#with(placed, 0);
  }

  async #with(changes: Placed[], depth: number): Promise<DirtyState> {
    if (changes.length === 0) return this;
    if (this.children.length > 0) return DirtyState.#branch(this.children, changes, depth);
    const replaced = new Set(this.size > 0 ? changes.map((change) => change.path) : []);
    const kept = this.leaf.filter((dirty) => !replaced.has(dirty.path));
    const added = changes.filter((change) => change.value);
    if (kept.length + added.length <= leafCapacity) {
      return DirtyState.#leaf([...kept, ...added.flatMap((change) => change.value ?? [])]);
    }
    const all = added.concat(kept.map((value) => ({ route: sha256(value.path), path: value.path, value })));
    return DirtyState.#branch(Array(fanOut).fill(DirtyState.clean), all, depth);
  }

  static async #branch(before: DirtyState[], changes: Placed[], depth: number): Promise<DirtyState> {
    const groups = before.map((): Placed[] => []);
    for (const change of changes) groups[slotOf(change.route, depth)]?.push(change);
    const children: DirtyState[] = [];
    await forEachPaced(before.entries(), async ([slot, child]) => {
      children.push(await child.#with(groups[slot] ?? [], depth + 1));
    });
    const branch = new DirtyState([], children);
    return branch.size > leafCapacity ? branch : DirtyState.#leaf([...branch.paths()]);
  }

  static #leaf(paths: DirtyPath[]): DirtyState {
    return new DirtyState(
      paths.sort((a, b) => (a.path < b.path ? -1 : 1)),
      [],
    );
  }
}

function slotOf(route: string, depth: number): number {
  return Number.parseInt(route.charAt(depth), fanOut);
}

export function sameFile(a: FileState | null, b: FileState | null): boolean {
  return a?.mode === b?.mode && a?.content === b?.content;
}

export function sameIndex(a: string[], b: string[]): boolean {
  return a.join() === b.join();
}
