import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { footprintOf, streamSessions } from "../../test/soak/streams.ts";
import { eventually, Sandbox } from "../../test/support/sandbox.ts";
import { type Row, timed } from "../harness.ts";

const newBox = () => new Sandbox({ config: "notify = []" });

async function streaming(box: Sandbox): Promise<Row> {
  const over = new AbortController();
  const delays: number[] = [];
  await streamSessions(box, 32, over.signal, (delay) => delays.push(delay));
  await sleep(25_000);
  over.abort();
  return { name: "Chunk to client, 32 sessions streaming", bridge: delays, percentile: 99, target: { limit: 50 } };
}

/** A task with one real settled worker, copied until there are `count`. Policy refuses the next, so nothing starts. */
async function withSettledWorkers(box: Sandbox, count: number) {
  box.configure("[policy]\nmax_delegations = 1");
  const { session } = await box.shell("true");
  const request = { session, prompt: "true", provider: "shell", scope: ["src"] };
  await box.api("workers/delegate", request);
  await eventually(async () => (await box.api("workers/list", { session })).workers[0].state === "done");
  await box.json(["daemon", "stop"]);
  const db = new Database(join(box.home, "bridge.db"));
  const copies = `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  db.exec(`${copies} INSERT INTO agents (session, parent, root, depth, provider, permissions)
      SELECT 'w' || i, parent, root, depth, provider, permissions FROM n, agents WHERE parent IS NOT NULL;
    ${copies} INSERT INTO workers (session, orchestrator, root, task, scope, state, ticket, reason, request_entry, result)
      SELECT 'w' || i, orchestrator, root, task, scope, state, ticket, reason, request_entry, result FROM n, workers`);
  db.close();
  await box.json(["daemon", "start"]);
  return () => timed(() => box.api("workers/delegate", request));
}

async function policyDecision(many: Sandbox, few: Sandbox): Promise<Row> {
  const [ask, askFew] = [await withSettledWorkers(many, 10_000), await withSettledWorkers(few, 10)];
  const [bridge, samples] = [[], []];
  for (let run = 0; run < 100; run++) {
    bridge.push(await ask());
    samples.push(await askFew());
  }
  const baseline = { name: "with 10", samples };
  return { name: "A policy decision over the API, 10,000 settled workers", bridge, baseline, target: { within: 1.5 } };
}

async function workerMemory(box: Sandbox): Promise<Row> {
  box.configure("[policy]\nmax_delegations = 1000");
  const { session } = await box.shell("true");
  const megabytes: number[] = [];
  for (let made = 0; made < 200; made++) {
    const { worker } = await box.api("workers/delegate", { session, prompt: "hi", provider: "scripted" });
    await eventually(async () => (await box.entries(session, { limit: 1 }))[0].kind === "worker.result");
    if (worker) megabytes.push(footprintOf(box.daemon.pid).megabytes);
  }
  const baseline = { name: "over workers 51 to 100", samples: megabytes.slice(50, 100) };
  const name = "Daemon's memory over workers 151 to 200";
  return { name, unit: "MB", bridge: megabytes.slice(150), baseline, target: { within: 1.15 } };
}

export default async function* () {
  for (const measure of [streaming, policyDecision, workerMemory]) {
    const boxes = [newBox(), newBox()] as const;
    try {
      yield await measure(...boxes);
    } finally {
      await Promise.all(boxes.map((box) => box.close()));
    }
  }
}
