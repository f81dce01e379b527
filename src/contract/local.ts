import type { Environment } from "./caller.ts";
import type { Check } from "./daemon.ts";
import type { LocalSnapshots } from "./snapshots.ts";

/** daemon.json */
export type DaemonAddress = { pid: number; url: string; token: string; version: string; builtAt: number };

/** What the executable can do with no daemon to ask. The CLI loads it only when it has to. */
export type Local = {
  /** Becomes the daemon. Resolves once it listens. */
  serve(home: string): Promise<DaemonAddress>;
  /** Whether a daemon holds the data directory's lock, answering or not. */
  isLocked(home: string): boolean;
  doctor(home: string, env: Environment): Promise<Check[]>;
  snapshots: LocalSnapshots;
};
