import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { randomFrom } from "./support/random.ts";
import { eventually, writeFiles } from "./support/sandbox.ts";
import { isQuiet, readTrees } from "./support/trees.ts";

const conversation = ["entries", "heads"];
const agent = ["agents", "workers"];
const workspace = ["checkouts", "refs"];

/** What each operation promises to leave alone. */
const untouched = {
  ...Object.fromEntries(["fork", "rewind"].map((name) => [name, ["entries", ...agent, ...workspace]])),
  ...Object.fromEntries(["stop", "end", "cancel"].map((name) => [name, workspace])),
  ...Object.fromEntries(
    ["restore", "undo", "commit", "sync", "land"].map((name) => [name, [...conversation, ...agent]]),
  ),
  ...Object.fromEntries(["reclaim", "reopen"].map((name) => [name, [...conversation, ...agent, "refs"]])),
  adopt: [...conversation, "agents", "refs"],
  send: [],
  delegate: [],
  editByHand: [],
  advanceBase: [],
};

function operationsOn(box, { session, worktree: { path } }, { pick, below }) {
  const call = (procedure, input = {}) => box.api(procedure, { session, ...input });
  const anEntry = async () => pick(await box.entries(session, { all: true })).id;
  const aFile = () => pick(["a.txt", "src/b.txt", "c.txt"]);
  const aChange = () =>
    pick([
      `echo ${below(3)} > ${aFile()}`,
      `echo ${below(3)} > ${aFile()}`,
      `rm -f ${aFile()}`,
      "git add -A",
      "chmod +x a.txt",
    ]);
  const aWorker = async (...states) =>
    pick((await call("workers/list")).workers.filter((w) => states.includes(w.state)))?.id;
  const unlessNone = (worker, procedure) => worker && box.api(procedure, { worker });
  /** Runs a command that has changed files and is still going. */
  const startWork = async (procedure, input = {}) => {
    const begun = join(box.root, "begun");
    rmSync(begun, { force: true });
    await call(procedure, { prompt: `echo busy > c.txt; touch ${begun}; sleep 60`, provider: "shell", ...input });
    await eventually(() => existsSync(begun));
  };
  return {
    before: {
      stop: () => startWork("turns/send"),
      end: () => below(2) && startWork("turns/send"),
      cancel: () => below(2) && startWork("workers/delegate"),
      reopen: async () => {
        await call("files/commit", { message: "work" }).catch(() => {});
        return box.api("worktrees/reclaim", { worktree: session });
      },
    },
    send: () => call("turns/send", { prompt: aChange() }),
    // One scope each, so that settling one worker never starts another.
    delegate: (step) =>
      call("workers/delegate", { prompt: `echo w > w${step}`, provider: "shell", scope: [`w${step}`] }),
    editByHand: () => existsSync(path) && writeFiles(path, { [aFile()]: `${below(3)}\n` }),
    advanceBase(step) {
      writeFiles(box.repo, { [`base${step}`]: "b" });
      box.git(box.repo, "add", "-A");
      box.git(box.repo, "commit", "-qm", "base");
    },
    fork: async () => call("conversation/fork", { entry: await anEntry() }),
    rewind: () => call("conversation/rewind"),
    stop: () => call("sessions/stop"),
    end: () => call("sessions/end"),
    cancel: async () => unlessNone((await aWorker("running")) ?? (await aWorker("done")), "workers/cancel"),
    adopt: async () => unlessNone(await aWorker("done"), "workers/adopt"),
    restore: async () => call("files/restore", { entry: await anEntry() }),
    undo: () => call("files/restore", { undo: true }),
    commit: () => call("files/commit", { message: "work" }),
    sync: () => call("files/sync"),
    land: () => call("files/land"),
    reclaim: () => box.api("worktrees/reclaim", { worktree: session }),
    reopen: () => box.api("worktrees/reopen", { worktree: session }),
    context: async () => (await call("conversation/context")).text,
  };
}

/** Drives random operations, and throws at the first broken promise. Returns those that changed something. */
async function drive(seed, stepCount, { sabotage = () => ({}), only = Object.keys(untouched) } = {}) {
  const box = sandbox();
  const task = await box.shell("echo start > a.txt");
  const random = randomFrom(seed);
  const honest = operationsOn(box, task, random);
  const operations = { ...honest, ...sabotage(honest, box, task) };
  const filesAt = new Map();
  const effective = new Set();
  let after = readTrees(box);
  for (let step = 0; step < stepCount; step++) {
    const name = random.pick(only);
    // A refusal is an answer too, and must keep the same promises.
    const refusal = (error) =>
      expect(error.code, `${name}: ${error.message}`).toMatch(/refused|conflict|busy|not_found/);
    const wasPrepared = await Promise.resolve(operations.before[name]?.()).catch(refusal);
    const before = operations.before[name] || wasPrepared ? readTrees(box) : after;
    await Promise.resolve(operations[name](step)).catch(refusal);
    await eventually(() => isQuiet(box));
    after = readTrees(box);

    for (const tree of untouched[name]) expect(after[tree], `${name} changed ${tree}`).toEqual(before[tree]);
    expect(after.entries, `${name} changed an entry`).toMatchObject(before.entries);
    if (!isDeepStrictEqual(before, after)) effective.add(name);

    const files = after.checkouts[task.worktree.path];
    const { leaf, divergence } = await box.api("sessions/status", { session: task.session });
    const isNew = (entry) => entry.id === leaf && !before.entries[entry.key];
    if (Object.values(after.entries).some(isNew)) filesAt.set(leaf, files);
    if (filesAt.has(leaf) && divergence.state !== "unknown") {
      expect(divergence.state === "aligned", `after ${name}, aligned`).toBe(
        isDeepStrictEqual(filesAt.get(leaf), files),
      );
    }
    const context = await operations.context();
    const leaked = Object.values(after.entries).filter(
      ({ stamp_dirty }) => stamp_dirty && context.includes(stamp_dirty),
    );
    expect(leaked, "a stamp is in the projection").toEqual([]);
  }
  return effective;
}

test("no operation touches a tree that it does not name, entries never change, and aligned is never false", {
  timeout: 600_000,
}, async () => {
  const effective = [...(await drive(1, 110)), ...(await drive(2, 110))];
  expect([...new Set(effective)].sort()).toEqual(Object.keys(untouched).sort());
});

test.each([
  [
    "a fork that reverts a file",
    /fork changed checkouts/,
    ({ fork }, _, { worktree }) => ({
      fork: () => fork().then(() => writeFileSync(join(worktree.path, "a.txt"), "a\n")),
    }),
  ],
  [
    "an end that removes the checkout",
    /end changed checkouts/,
    ({ end }, _, { worktree }) => ({ end: () => end().then(() => rmSync(worktree.path, { recursive: true })) }),
  ],
  [
    "a stamp in a projection",
    /a stamp is in the projection/,
    ({ context }, box, { session }) => ({
      context: async () => (await context()) + (await box.entries(session))[0].stamp.dirty,
    }),
  ],
])("that test catches %s", async (_, complaint, sabotage) => {
  await expect(drive(3, 20, { sabotage, only: ["fork", "end"] })).rejects.toThrow(complaint);
});
