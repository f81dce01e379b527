/** Wall-clock time in milliseconds since the epoch, injected so that tests can move it. */
export type Clock = { now(): number };

export const systemClock: Clock = { now: () => Date.now() };
