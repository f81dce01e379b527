import { setImmediate } from "node:timers/promises";

const sliceMs = 4;

/** Loops over `items`, letting the event loop run every few milliseconds, so that a long list stalls nobody. */
export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  let pauseAt = performance.now() + sliceMs;
  for (const item of items) {
    const result = visit(item);
    if (result instanceof Promise) await result;
    if (performance.now() < pauseAt) continue;
    await setImmediate();
    pauseAt = performance.now() + sliceMs;
  }
}

/** Maps `items` with at most `limit` calls under way. After a failure it starts no more, and waits for those. */
export async function mapLimited<T, R>(items: T[], limit: number, map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  const queue = items.entries();
  const work = async () => {
    for (const [at, item] of queue) {
      if (failures.length > 0) return;
      results[at] = await map(item);
    }
  };
  await Promise.all(Array.from({ length: limit }, () => work().catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}

let lastTick: Promise<void> = Promise.resolve();

/** Resolves in a pass of the event loop that no other caller shares. For steps that each block it for milliseconds. */
export function ownTick(): Promise<void> {
  lastTick = lastTick.then(() => setImmediate());
  return lastTick;
}
