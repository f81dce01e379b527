import { closeSync, type FSWatcher, mkdirSync, openSync, rmSync, statfsSync, watch, writeSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { systemCodeOf } from "../../../contract/errors.ts";
import { readIfPresent } from "../git/layout.ts";

/** ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs: local, so the kernel sees every change. */
const localFileSystems = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e];
const barrierTimeoutMs = 250;
const closedAtOnce = 256;

type Marker = { name: string; descriptor: number };

/**
 * The thread's one inotify queue. Events arrive in the order they happened, so once the event for a marker of
 * Bridge's own is in, so is every earlier one.
 */
export class FileEvents {
  /** Goes up whenever an event may have been lost, in any folder. */
  epoch = 0;
  /** Whether the system has refused a watch. */
  ranOut = false;
  readonly #folder: string;
  readonly #barriers = new Map<string, (arrived: boolean) => void>();
  readonly #idleMarkers: Marker[] = [];
  #markerWatch?: FSWatcher;
  #markersMade = 0;
  #sinceMarker = 0;
  #burst = 0;

  constructor(home: string) {
    this.#folder = join(home, "file-states", "barrier");
  }

  canWatch(root: string): boolean {
    return process.platform === "linux" && localFileSystems.includes(statfsSync(root).type >>> 0);
  }

  watch(folder: Buffer | string, onName: (name: string, kind: string) => void): FSWatcher {
    try {
      return watch(folder, { persistent: false, encoding: "latin1" }, (kind, name) => {
        // Node drops the kernel's notice of an overflow, so a burst that could have filled the queue counts as one.
        if (++this.#sinceMarker === this.#burst || name === null) this.#lose();
        if (name !== null) onName(name, kind);
      }).on("error", () => this.#lose());
    } catch (error) {
      if (["ENOSPC", "EMFILE"].includes(systemCodeOf(error) ?? "")) this.ranOut = true;
      throw error;
    }
  }

  /** Each closed watch queues an event that Node does not report, so the queue gets time to drain. */
  async unwatch(watches: FSWatcher[]): Promise<void> {
    while (watches.length > 0) {
      for (const closing of watches.splice(0, closedAtOnce)) closing.close();
      if (watches.length > 0) await setImmediate();
    }
  }

  /** Resolves once every change made before the call has been reported, or else `epoch` has gone up. */
  async barrier(): Promise<void> {
    this.#markerWatch ??= this.#start();
    const marker = this.#idleMarkers.pop() ?? this.#newMarker();
    // Each marker has one write under way at most, so the event for it cannot be that of an earlier barrier.
    writeSync(marker.descriptor, "x", 0);
    const timer = setTimeout(() => this.#lose(), barrierTimeoutMs);
    const arrived = await new Promise<boolean>((resolve) => this.#barriers.set(marker.name, resolve));
    clearTimeout(timer);
    this.#barriers.delete(marker.name);
    if (arrived && this.#markerWatch) return void this.#idleMarkers.push(marker);
    closeSync(marker.descriptor);
    // The folder may have been deleted, so the next barrier makes it again.
    this.close();
  }

  close(): void {
    this.#markerWatch?.close();
    this.#markerWatch = undefined;
    for (const { descriptor } of this.#idleMarkers.splice(0)) closeSync(descriptor);
    this.#lose();
  }

  #newMarker(): Marker {
    const name = String(this.#markersMade++);
    try {
      return { name, descriptor: openSync(join(this.#folder, name), "wx") };
    } catch (error) {
      this.close();
      throw error;
    }
  }

  #start(): FSWatcher {
    this.#burst = Math.ceil(Number(readIfPresent("/proc/sys/fs/inotify/max_queued_events") ?? 16_384) / 4);
    rmSync(this.#folder, { recursive: true, force: true });
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return this.watch(this.#folder, (name, kind) => {
      const pass = kind === "change" && this.#barriers.get(name);
      if (!pass) return;
      this.#sinceMarker = 0;
      pass(true);
    });
  }

  #lose(): void {
    this.epoch++;
    this.#sinceMarker = 0;
    for (const pass of this.#barriers.values()) pass(false);
  }
}
