import { open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isPending } from "./names.ts";

const pauseMs = 2;

async function flushPending(directory: string): Promise<void> {
  for (const entry of await readdir(directory, { withFileTypes: true })) {
    if (!entry.isFile() || !isPending(entry.name) || !entry.name.endsWith(".db")) continue;
    const handle = await open(join(directory, entry.name));
    await handle.datasync().finally(() => handle.close());
  }
}

/**
 * Keeps flushing the pending copy until `exporting` settles. Left to pile up in the page cache, a
 * large copy would reach the disk all at once, and every commit to bridge.db would queue behind it.
 */
export async function flushingPending<T>(directory: string, exporting: Promise<T>): Promise<T> {
  let isDone = false;
  void (async () => {
    // The export syncs for itself and reports what goes wrong, so a failure here only costs time.
    for (; !isDone; await sleep(pauseMs)) await flushPending(directory).catch(() => {});
  })();
  try {
    return await exporting;
  } finally {
    isDone = true;
  }
}
