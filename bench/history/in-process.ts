import { createRequire } from "node:module";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { defineThreads } from "../../scripts/threads.mjs";
import { Settings } from "../../src/contract/settings.ts";
import { Store } from "../../src/store/store.ts";
import { systemClock as clock } from "../../src/system/clock.ts";
import { type Row, timed } from "../harness.ts";

/** The daemon's own code on a stopped daemon's data, since no command is as small as one append. */
async function openCore(home: string) {
  // The bundler would supply these two.
  const BRIDGE_THREADS = JSON.parse((await defineThreads()).BRIDGE_THREADS);
  Object.assign(globalThis, { BRIDGE_THREADS, require: createRequire(import.meta.url) });
  const { createCore } = await import("../../src/controller/core.ts");
  const log = { info() {}, warn() {}, error() {} };
  const store = new Store(join(home, "bridge.db"), clock);
  return createCore({ home, store, clock, log, url: "", settings: () => Settings.parse({}) });
}

export async function* appendRows(home: string, session: string): AsyncGenerator<Row> {
  const core = await openCore(home);
  const { append } = await import("../../src/controller/history/append.ts");
  const body = { kind: "assistant.message", text: "word ".repeat(100), data: {} };
  const appendDuring = async (work: Promise<unknown>) => {
    const samples: number[] = [];
    const stalls = monitorEventLoopDelay({ resolution: 1 });
    let isDone = false;
    const done = work.finally(() => (isDone = true));
    stalls.enable();
    while (!isDone) {
      samples.push(await timed(() => append(core, { session, turn: null, env: {} }, body)));
      await sleep(5);
    }
    stalls.disable();
    await done;
    return { samples, stall: stalls.max / 1e6 };
  };
  function* rows(when: string, { samples, stall }, idle: number[]): Generator<Row> {
    const baseline = { name: "idle", samples: idle };
    yield { name: `Append ${when}`, bridge: samples, baseline, percentile: 99, target: { within: 3 } };
    yield { name: `Longest event-loop stall ${when}`, bridge: [stall], target: { limit: 50 } };
  }
  try {
    const { samples: idle } = await appendDuring(sleep(8000));
    const holder = new Database(join(home, "bridge-telemetry.db")).exec("BEGIN EXCLUSIVE");
    const locked = await appendDuring(sleep(8000));
    holder.close();
    yield* rows("with telemetry locked", locked, idle);

    const checksumMemory: number[] = [];
    const exporting = core.snapshots.create((text) => {
      if (text.startsWith("Checksum")) checksumMemory.push(process.memoryUsage.rss() / 1e6);
    });
    yield* rows("during a 1 GB export", await appendDuring(exporting), idle);
    const growth = checksumMemory.at(-1) - checksumMemory[0];
    yield { name: "Memory growth during its checksum", unit: "MB", bridge: [growth], target: { limit: 10 } };
  } finally {
    await Promise.all([core.telemetry.close(), core.snapshots.close(), core.workspace.close()]);
    core.store.close();
  }
}
