import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { isAlive } from "../../test/support/sandbox.ts";
import { migrate } from "../store/migrations.ts";
import { Store } from "../store/store.ts";
import { processTable, psTable } from "../system/process-table.ts";
import { endLeftovers, Family } from "./supervision.ts";

const env = { PATH: process.env.PATH };

test.each([
  ["this system's own table", processTable],
  ["ps", psTable],
])("through %s, leftovers are ended however they hid, and a stranger with a recorded pid is not", async (_, table) => {
  const store = new Store(":memory:", { now: () => 0 });
  migrate(store);
  const hiding = [
    "(setsid sleep 600 & echo $!)",
    "env -i setsid sleep 600 & echo $!",
    "trap '' TERM",
    "echo $$",
    "sleep 600",
  ];
  const child = await new Family(store, table).spawn(["sh", "-c", hiding.join("\n")], "/", env);
  let pids = [];
  while (pids.length < 3)
    pids = [
      ...pids,
      ...String((await once(child.stdout, "data"))[0])
        .match(/\d+/g)
        .map(Number),
    ];
  const stranger = spawn("sleep", ["600"], { env });
  onTestFinished(() => stranger.kill());
  store.run("INSERT INTO processes VALUES ('a-mark-of-an-earlier-boot', ?, 'long ago')", stranger.pid);

  await endLeftovers(store, table);
  expect([...pids, stranger.pid].filter(isAlive)).toEqual([stranger.pid]);
  expect(store.all("SELECT * FROM processes")).toEqual([]);
});
