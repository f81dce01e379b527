// A program that runs one operation of the workspace tree and kills itself at the step that it is given.
import childProcess from "node:child_process";
import fs from "node:fs";
import { z } from "zod";
import { workspaceSettings } from "../../src/contract/repo-settings.ts";
import { Store } from "../../src/store/store.ts";
import { systemClock as clock } from "../../src/system/clock.ts";
import { Workspace } from "../../src/trees/workspace/workspace.ts";

const { root, home, env, step, method, args } = JSON.parse(process.argv[2]);
let steps = 0;

function countSteps(owner, name, isStep = () => true) {
  const original = owner[name];
  owner[name] = function (...parameters) {
    if (isStep(...parameters) && ++steps === step) process.kill(process.pid, "SIGKILL");
    return original.apply(this, parameters);
  };
}

const writers = ["branch", "worktree", "reset", "update-ref", "update-index", "merge", "-rf"];
countSteps(
  childProcess,
  "spawn",
  (_, words, { env }) => !env.GIT_INDEX_FILE && words.some((word) => writers.includes(word)),
);
countSteps(fs, "renameSync", (_, to) => !`${to}`.includes("/objects/"));
countSteps(Store.prototype, "transaction");

const store = new Store(`${root}/bridge.db`, clock);
const workspace = new Workspace({
  store,
  home,
  clock,
  log: console,
  settings: () => z.object(workspaceSettings).parse({}),
});
const tenants = { reasons: () => [], processes: async () => [], vacate: async () => {} };
workspace[method](...args.slice(0, -1), { ...args.at(-1), env, tenants, allowed: () => true }).then(() =>
  workspace.close(),
);
