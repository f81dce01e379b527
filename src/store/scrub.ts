import { fsync, openSync, readSync, writeSync } from "node:fs";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Store } from "./store.ts";

const sliceBytes = 2 * 1024 * 1024;
const retryMs = 20;
const maxRetries = 50;
/** By the type byte that starts a b-tree page. Other pages start with a page number, whose first byte is lower. */
const headerBytes: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };
const maxPages = 2 * 2 ** 24;

/** Never closed: closing any handle on a database drops this process's locks on it. */
const handles = new WeakMap<Store, number>();

/** The unused space between a b-tree page's cell pointers and its cells (sqlite.org/fileformat.html, 1.6). */
function gapOf(page: Buffer): Buffer | undefined {
  const header = headerBytes[page[0] ?? 0];
  return header ? page.subarray(header + 2 * page.readUInt16BE(3), page.readUInt16BE(5)) : undefined;
}

function emptyWal({ db }: Store): boolean {
  const patience = db.pragma("busy_timeout", { simple: true });
  db.pragma("busy_timeout = 0");
  try {
    return db.pragma("wal_checkpoint(TRUNCATE)", { simple: true }) === 0;
  } finally {
    db.pragma(`busy_timeout = ${patience}`);
  }
}

/**
 * Leaves no byte of any deleted row in the database or its WAL. Answers false if another reader prevented that.
 *
 * `secure_delete` zeroes a row where it is, but when SQLite moves rows between pages it leaves old copies in the
 * gaps. VACUUM would clear those, but holds up every writer until it has rewritten the whole file. SQLite never reads
 * a gap, so zeroing them in place is safe at any moment, even if cut short.
 */
export async function scrub(store: Store): Promise<boolean> {
  const pragma = (name: string) => store.db.pragma(name, { simple: true }) as number;
  const handle = handles.get(store) ?? openSync(store.db.name, "r+");
  handles.set(store, handle);
  const pageBytes = pragma("page_size");
  if (pragma("page_count") >= maxPages) return false;
  const slice = Buffer.allocUnsafe(sliceBytes);
  const zeros = Buffer.alloc(pageBytes);
  for (let start = 0; start < pragma("page_count") * pageBytes; start += sliceBytes) {
    // Waiting here rather than in a function of its own lets no write in before the transaction.
    for (let retries = 0; !emptyWal(store); await sleep(retryMs)) if (++retries > maxRetries) return false;
    // With the WAL empty and the write lock held, the file alone is the database and nothing can change it.
    store.transaction(() => {
      const filled = readSync(handle, slice, 0, sliceBytes, start);
      for (let at = 0; at < filled; at += pageBytes) {
        const gap = gapOf(slice.subarray(at, at + pageBytes));
        if (!gap || gap.equals(zeros.subarray(0, gap.length))) continue;
        writeSync(handle, zeros, 0, gap.length, start + gap.byteOffset - slice.byteOffset);
      }
    });
    // A cached page would bring its old gap back the next time it is written.
    store.db.pragma("shrink_memory");
    await nextTick();
  }
  await promisify(fsync)(handle);
  return true;
}
