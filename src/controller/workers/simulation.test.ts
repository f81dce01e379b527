import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { randomFrom } from "../../../test/support/random.ts";
import { Sandbox } from "../../../test/support/sandbox.ts";
import { Settings } from "../../contract/settings.ts";
import { migrate } from "../../store/migrations.ts";
import { Store } from "../../store/store.ts";
import { systemClock as clock } from "../../system/clock.ts";
import { createCore } from "../core.ts";
import { recover } from "../recover.ts";
import { createSession, placed } from "../sessions/create.ts";
import { cancel } from "./adopt.ts";
import { delegate, followUp } from "./delegate.ts";
import { changeWorkers } from "./queue.ts";
import { deliverResults } from "./results.ts";

const policy = { max_workers: 3, max_delegations: 8 };

/** Each scope, with the files that it covers: overlap is judged here without the product's help. */
const covers = {
  "": [],
  "a/**": ["a/x", "a/y"],
  "a/x": ["a/x"],
  "a/y": ["a/y"],
  b: ["b"],
  c: ["c"],
  "**": ["a/x", "a/y", "b", "c"],
};
const overlap = (one, other) => covers[one.scope.join()].some((file) => covers[other.scope.join()].includes(file));

function checkQueue(core, delegatedSincePerson) {
  const rows = core.store.all("SELECT * FROM workers WHERE lease OR state IN ('queued', 'running')");
  const workers = rows.map((row) => ({ ...row, scope: JSON.parse(row.scope) }));
  const running = (root) => workers.filter((w) => w.root === root && w.state === "running").length;
  for (const worker of workers) {
    const rivals = workers.filter((other) => other !== worker && overlap(worker, other));
    if (worker.lease) expect(rivals.filter((other) => other.lease)).toEqual([]);
    if (worker.state === "running") expect(worker.lease).toBe(Number(worker.scope.length > 0));
    expect(running(worker.root)).toBeLessThanOrEqual(policy.max_workers);
    if (worker.state !== "queued" || running(worker.root) === policy.max_workers) continue;
    const isBlocked = rivals.some((other) => other.lease || (other.state === "queued" && other.ticket < worker.ticket));
    expect(isBlocked && !worker.lease, "a queued worker could start").toBe(true);
  }
  expect(Math.max(...delegatedSincePerson.values())).toBeLessThanOrEqual(policy.max_delegations);
}

// The real controller, SQLite and git, with no scheduler: the simulation itself says when a worker's turn is over.
test("through thousands of random steps, leases never overlap, limits hold and each result arrives once", {
  timeout: 300_000,
}, async () => {
  const box = new Sandbox();
  const { env, home } = box;
  const open = () => {
    const store = new Store(join(home, "bridge.db"), clock);
    migrate(store);
    const log = { info() {}, warn() {}, error() {} };
    return createCore({ home, store, clock, log, url: "", settings: () => Settings.parse({ policy }) });
  };
  let core = open();
  const close = async () => {
    await Promise.all([core.workspace.close(), core.telemetry.close()]);
    core.store.close();
  };
  onTestFinished(() => close().then(() => box.close()));
  const placement = await core.workspace.createTask({ dir: box.repo, title: "task", env });
  const orchestrators = ["one", "two"].map(
    (title) => createSession(core, { title, ...placed(placement) }, { provider: "shell", permissions: "ask" }).id,
  );
  const { pick, below } = randomFrom(5);
  const delegated = new Map(orchestrators.map((id) => [id, 0]));
  const decisions = new Set();
  const aWorker = (...states) => pick(core.agents.workers.unsettled().filter(({ state }) => states.includes(state)));
  const by = (session) => ({ session, origin: "person", env });
  const note = (session, { decision }) => {
    decisions.add(decision);
    if (decision !== "refuse") delegated.set(session, delegated.get(session) + 1);
  };
  const finish = (status, files) => () => {
    const worker = aWorker("running");
    if (!worker) return;
    core.conversations.turns.drop(core.conversations.turns.next(worker.session));
    changeWorkers(core, () => core.agents.workers.finish(worker, { status, files, summary: "", check: "not run" }));
  };
  const ask = async (session) => {
    const scope = [pick(Object.keys(covers))].filter(Boolean);
    note(session, await delegate(core, by(session), { prompt: `job ${below(1e9)}`, provider: "shell", scope }));
  };
  const steps = [
    ...[ask, ask, ask, finish("done", ["x"]), finish("done", ["x"]), finish("done", []), finish("failed", ["x"])],
    async (_, worker = aWorker("done")) =>
      worker && note(worker.orchestrator, await followUp(core, by(worker.orchestrator), worker, "more")),
    (_, worker = aWorker("done")) =>
      worker && changeWorkers(core, () => core.agents.workers.release(worker, "adopted")),
    (_, worker = aWorker("queued", "running", "done")) => worker && cancel(core, worker.session),
    (session) => deliverResults(core, session),
    (session) => {
      const recent = core.store.all("SELECT id FROM entries WHERE session = ? ORDER BY seq DESC LIMIT 8", session);
      core.conversations.moveHead(session, pick(recent)?.id ?? null);
    },
    (session) => {
      if (below(3) > 0) return;
      core.agents.attend(session);
      delegated.set(session, 0);
    },
    async () => {
      if (below(8) > 0) return;
      await close();
      core = open();
      await recover(core);
    },
  ];
  for (let step = 0; step < 3000; step++) {
    for (const session of orchestrators) core.environments.hold(session, env);
    await pick(steps)(pick(orchestrators));
    checkQueue(core, delegated);
  }

  for (const worker of core.agents.workers.unsettled()) await cancel(core, worker.session);
  for (const session of orchestrators) await deliverResults(core, session);
  const entries = core.store.all("SELECT id, parent, kind, payload ->> 'worker' AS worker FROM entries ORDER BY key");
  const named = (kind) => entries.filter((entry) => entry.kind === kind).map(({ worker }) => worker);
  expect(named("worker.result").sort()).toEqual(named("worker.requested").sort());
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const isBelowItsRequest = (result) => {
    let above = byId.get(result.parent);
    while (above && !(above.kind === "worker.requested" && above.worker === result.worker))
      above = byId.get(above.parent);
    return above !== undefined;
  };
  expect(entries.filter((entry) => entry.kind === "worker.result" && !isBelowItsRequest(entry))).toEqual([]);
  expect(named("worker.result").length).toBeGreaterThan(300);
  expect([...decisions].sort()).toEqual(["queue", "refuse", "start"]);
});
