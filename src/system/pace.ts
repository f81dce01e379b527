import { setImmediate } from "node:timers/promises";

const sliceMs = 8;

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
