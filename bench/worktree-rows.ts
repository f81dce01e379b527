import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { workspaceSettings } from "../src/contract/repo-settings.ts";
import { migrate } from "../src/store/migrations.ts";
import { Store } from "../src/store/store.ts";
import { systemClock as clock } from "../src/system/clock.ts";
import { Conversations } from "../src/trees/conversation/conversations.ts";
import { Workspace } from "../src/trees/workspace/workspace.ts";
import { eventually, Sandbox, steps } from "../test/support/sandbox.ts";
import { type Row, sample, timed } from "./harness.ts";

/** The targets are set for a large repository. On a small one Bridge need only keep up with git. */
export async function* worktreeRows(label: string, bare: string, isLarge: boolean): AsyncGenerator<Row> {
  const box = new Sandbox();
  try {
    box.repo = join(box.root, "source");
    box.git(box.root, "clone", "-q", "--shared", bare, box.repo);
    await settle(box, box.repo);
    const git = (...args) => box.git(box.repo, ...args);
    const files = git("ls-files", "*1.c", "*e.c").split("\n");
    const samples = await sample(9, () => git("rev-parse", "HEAD") + git("status", "--porcelain", "-uall"));
    const status = { name: "git rev-parse + status", samples };
    const plain = { add: [], remove: [] };
    for (const name of ["one", "two", "three"]) {
      plain.add.push(await timed(() => git("worktree", "add", "-q", `../${name}`)));
      await settle(box, join(box.root, name));
      plain.remove.push(await timed(() => git("worktree", "remove", `../${name}`)));
    }
    for (const rows of [inProcess, overTheApi]) {
      for await (const row of rows({ box, files, status, plain, isLarge }))
        yield { ...row, name: `${label}: ${row.name}` };
    }
  } finally {
    await box.close();
  }
}

/**
 * Until its index is a second newer than its files, git reads those files again in every status. And until they are
 * on the disk, whatever is timed next pays for writing them.
 */
async function settle(box, checkout) {
  await sleep(1100);
  box.git(checkout, "status", "--porcelain");
  execFileSync("sync", ["-f", checkout]);
}

/** What is too quick, or too mixed up with a first turn, to time from outside the daemon. */
async function* inProcess({ box, files, status, plain, isLarge }) {
  const { env } = box;
  const home = join(box.root, "in-process");
  mkdirSync(home);
  const store = new Store(join(home, "bridge.db"), clock);
  migrate(store);
  const settings = z.object(workspaceSettings).parse({});
  const workspace = new Workspace({ store, home, clock, log: console, settings: () => settings });
  const conversations = new Conversations(store);
  const create = async () => (await workspace.createTask({ dir: box.repo, title: "task", env })).worktree;
  const spareIsReady = () => !store.get("SELECT 1 FROM worktrees WHERE phase = 'creating'");
  try {
    const { id, path } = await create();
    yield {
      name: "a new task's checkout, after the first",
      bridge: await sample(5, create, () => eventually(spareIsReady, 300_000).then(() => settle(box, path))),
      baseline: { name: "git worktree add", samples: plain.add },
      target: isLarge ? { faster: 10 } : { within: 2 },
    };
    await eventually(spareIsReady, 300_000);
    await settle(box, path);

    conversations.create("bench");
    const body = { kind: "assistant.message", text: "Done.", data: {} };
    const append = () =>
      workspace.withSighting(id, { env }, (sighting) => {
        if (!sighting.stamp) throw new Error(sighting.reason);
        conversations.append("bench", { body, sighting, turn: null });
      });
    const edit = (run) => appendFileSync(join(path, files[run % files.length]), "// edited\n");
    const row = (name, bridge, faster) => ({
      name,
      bridge,
      baseline: status,
      target: { faster: isLarge ? faster : 1 },
    });
    yield row("stamped, durable append, nothing changed", await sample(500, append), 200);
    yield row("the same after one edit", await sample(200, append, edit), 50);
    mkdirSync(join(path, "many"));
    for (let file = 0; file < 5000; file++) writeFileSync(join(path, "many", `${file}.c`), `${file}`);
    await eventually(async () => (await workspace.sight(id, { env })).stamp);
    yield row("the same with 5,000 files already dirty", await sample(200, append, edit), 50);
  } finally {
    await workspace.close();
    store.close();
  }
}

/** Runs `work` while asking the daemon for its health without pause, and adds the slowest answer to `stalls`. */
async function watchingForStalls(box, stalls, work) {
  const ping = () =>
    new Promise((resolve) => get(`${box.daemon.url}/health`, (reply) => reply.resume().on("end", resolve)));
  let [isDone, slowest] = [false, 0];
  const pinging = (async () => {
    for (; !isDone; await sleep(5)) slowest = Math.max(slowest, await timed(ping));
  })();
  await work();
  isDone = true;
  await pinging;
  stalls.push(slowest);
}

async function* overTheApi({ box, files, status, plain, isLarge }) {
  box.configure("[retention]\nspare = false");
  const { session, worktree, leaf } = await box.shell("true", "--permissions", "all");
  await settle(box, worktree.path);
  const stalls = [];
  const call = (path, input) => watchingForStalls(box, stalls, () => box.api(path, input));
  const editTen = () => files.slice(0, 10).map((file) => appendFileSync(join(worktree.path, file), "// edited\n"));
  const row = (name, bridge) => ({ name, bridge, baseline: status, target: isLarge ? { within: 3 } : { limit: 150 } });
  yield row("diff of ten files", await sample(7, () => call("files/diff", { session }), editTen));
  yield row("restore of ten files", await sample(7, () => call("files/restore", { session, entry: leaf }), editTen));

  const edits = files
    .slice(0, 60)
    .flatMap((file) => [{ write: [file, "edited\n"] }, { ask: { kind: "execute" } }, { sleep: 20 }]);
  await box.json(["send", session, "--provider", "scripted", steps(...edits)]);
  const entries = await box.entries(session);
  const stamps = new Set(entries.filter(({ kind }) => kind === "approval.resolved").map(({ stamp }) => stamp.dirty));
  if (stamps.size !== 60) throw new Error(`60 edits gave ${stamps.size} stamps`);
  yield {
    name: "an edit and an automatic approval, as an ACP provider sees them",
    bridge: entries.filter(({ kind }) => kind === "tool.result").map(({ text }) => Number(text)),
    baseline: status,
    target: isLarge ? { faster: 25 } : { limit: 10 },
  };

  await box.api("files/commit", { session, message: "Edit" });
  const reclaim = async () => {
    await call("worktrees/reclaim", { worktree: session });
    if ((await box.api("worktrees/get", { worktree: session })).state !== "reclaimed") throw new Error("it was kept");
  };
  const reopen = () => box.api("worktrees/reopen", { worktree: session }).then(() => settle(box, worktree.path));
  yield {
    name: "reclaim",
    bridge: await sample(3, reclaim, reopen),
    baseline: { name: "git worktree remove", samples: plain.remove },
    target: isLarge ? { within: 2 } : { limit: 250 },
  };
  yield {
    name: "the daemon's longest stall in a diff, restore or reclaim",
    bridge: stalls,
    percentile: 100,
    target: { limit: 50 },
  };
}
