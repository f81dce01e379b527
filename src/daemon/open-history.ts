import { join } from "node:path";
import { migrate } from "../store/migrations.ts";
import { Store } from "../store/store.ts";
import type { Clock } from "../system/clock.ts";

/** Opens bridge.db at the current format. If this throws, the daemon stays up and gives every call that error. */
export async function openHistory({ home, clock }: { home: string; clock: Clock }): Promise<Store> {
  const store = new Store(join(home, "bridge.db"), clock);
  migrate(store);
  return store;
}
