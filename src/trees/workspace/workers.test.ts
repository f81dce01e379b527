import { expect, test } from "vitest";
import { read, workspaceFixture, write } from "../../../test/support/workspace.ts";

const lines = (first = "1", last = "9") => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;

async function delegation(before = {}) {
  const fixture = workspaceFixture({ "a.txt": lines(), "src/b.txt": "b\n", ".gitignore": ".env\n*.log\n" });
  const { repo, env, workspace } = fixture;
  write(repo, { ".worktreeinclude": ".env", ".env": "SECRET" });
  const task = await fixture.task();
  write(task.path, before);
  const { worktree: worker } = await workspace.createWorker({ task: task.id, title: "help", env });
  const adopt = (options = {}) => workspace.adopt({ worker: worker.id, allowed: () => true, env, ...options });
  return { ...fixture, task, worker, adopt };
}

test("a worker starts from the task's uncommitted files, and its result is only what it changed", async () => {
  const { env, workspace, git, sh, task, worker } = await delegation({ "a.txt": "edited\n", fresh: "new\n" });
  expect(["a.txt", "fresh", ".env"].map((path) => read(worker.path, path))).toEqual(["edited\n", "new\n", "SECRET"]);
  expect(git(task.path, "status", "--porcelain")).toBe(" M a.txt\n?? fresh");
  sh(worker.path, "echo more >> fresh; git commit -qam mine; rm src/b.txt; ln -s fresh link");
  for (let repeat = 0; repeat < 2; repeat++) {
    expect(await workspace.commitWorkerResult(worker.id, env)).toEqual(["fresh", "link", "src/b.txt"]);
  }
  expect(git(worker.path, "status", "--porcelain")).toBe("");
  expect(await workspace.workerDiff(worker.id, env)).toContain(" new\n+more\n");
});

test("adoption merges with the task's present files, and a second one applies only what is new", async () => {
  const { git, sh, task, worker, adopt } = await delegation();
  write(task.path, { "a.txt": lines("task") });
  write(worker.path, { "a.txt": lines("1", "worker"), once: "1" });
  sh(worker.path, "rm -r src; echo file > src");
  expect(await adopt({ dryRun: true })).toMatchObject({ applied: false, paths: ["a.txt", "once", "src", "src/b.txt"] });
  expect(read(task.path, "a.txt")).toBe(lines("task"));
  await adopt();
  expect([read(task.path, "a.txt"), read(task.path, "src")]).toEqual([lines("task", "worker"), "file\n"]);
  expect(git(task.path, "diff", "--cached")).toBe("");
  sh(task.path, "rm once");
  write(worker.path, { later: "2" });
  expect((await adopt()).paths).toEqual(["later"]);
});

test("a conflict, an ignored file in the way or a path out of scope is named, and nothing is applied", async () => {
  const { sh, stamp, task, worker, adopt } = await delegation();
  write(task.path, { "a.txt": lines("task"), "out.log": "mine" });
  write(worker.path, { "a.txt": lines("worker"), "src/b.txt": "fine", "out.log": "theirs" });
  sh(worker.path, "git add -f out.log");
  const before = await stamp(task);
  await expect(adopt()).rejects.toMatchObject({ code: "conflict", message: expect.stringContaining("a.txt, out.log") });
  await expect(adopt({ allowed: (path) => !path.startsWith("src/") })).rejects.toThrow("scope: src/b.txt");
  expect([await stamp(task), read(task.path, "out.log")]).toEqual([before, "mine"]);
});

test("an included secret is never committed or adopted, whatever the worker does to the ignore rules", async () => {
  const { git, task, worker, adopt } = await delegation();
  write(worker.path, { ".gitignore": "", ".env": "CHANGED" });
  git(worker.path, "add", "-A");
  expect((await adopt()).paths).toEqual([".gitignore"]);
  expect(read(task.path, ".env")).toBe("SECRET");
  expect(git(worker.path, "log", "--all", "--", ".env")).toBe("");
});
