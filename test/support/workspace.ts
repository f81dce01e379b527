import { execFileSync } from "node:child_process";
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { workspaceSettings } from "../../src/contract/repo-settings.ts";
import { migrate } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { Workspace } from "../../src/trees/workspace/workspace.ts";

export function write(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

export function read(dir, path) {
  return readFileSync(join(dir, path), "utf8");
}

/** Every file, link and empty folder below `dir` with its permissions and bytes, git's own files aside. */
export function contentsOf(dir, skip = [".git"], prefix = "") {
  const found = {};
  for (const name of readdirSync(dir).filter((name) => !skip.includes(name))) {
    const [file, path] = [join(dir, name), prefix + name];
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(file)}`;
    else if (stats.isFile()) found[path] = `${stats.mode.toString(8)} ${readFileSync(file, "latin1")}`;
    else if (!stats.isDirectory()) found[path] = "special";
    else Object.assign(found, readdirSync(file).length > 0 ? contentsOf(file, skip, `${path}/`) : { [path]: "folder" });
  }
  return found;
}

/** The workspace tree on its own, with a real database and a real repository that holds `files`. */
export function workspaceFixture(files = { "a.txt": "a\n", "src/b.txt": "b\n" }, config = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "bridge-workspace-")));
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
  write(root, { ".gitconfig": '[user]\nname = Test\nemail = test@example.com\n[protocol "file"]\nallow = always\n' });
  const git = (cwd, ...args) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const sh = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe" });
  const commit = (dir, changes, message = "change") => {
    write(dir, changes);
    sh(dir, `git add -A; git commit -q --allow-empty -m '${message}'`);
  };
  const makeRepository = (name, content) => {
    git(root, "init", "-q", "-b", "main", name);
    if (content) commit(join(root, name), content, "first");
    return join(root, name);
  };
  const repo = makeRepository("repo", files);
  const home = join(root, "home");
  const clock = { offsetMs: 0, now: () => Date.now() + clock.offsetMs };
  const store = new Store(join(root, "bridge.db"), clock);
  migrate(store);
  const logged = [];
  const record = (fields, message) => logged.push({ ...fields, message });
  const settings = () => z.object(workspaceSettings).parse(config);
  const workspace = new Workspace({ store, home, clock, settings, log: { info: record, warn: record, error: record } });
  onTestFinished(async () => {
    await workspace.close();
    store.close();
    rmSync(root, { recursive: true, force: true });
  });
  const task = async (options = {}) =>
    (await workspace.createTask({ dir: repo, title: "task", env, ...options })).worktree;
  const stamp = async ({ id }, full = true) => {
    const sighting = await workspace.sight(id, { env, full });
    if (!sighting.stamp) throw new Error(sighting.reason);
    return sighting.stamp;
  };
  const since = ({ id }, earlier) => workspace.divergence(id, earlier, { env, full: true });
  const tenants = { reasons: () => [], processes: async () => [], vacate: async () => {} };
  const reclaim = ({ id }, options = {}) => workspace.reclaim(id, { env, tenants, ...options });
  const reopen = ({ id }) => workspace.reopen(id, { env });
  return {
    tenants,
    reclaim,
    reopen,
    root,
    home,
    repo,
    env,
    clock,
    store,
    logged,
    workspace,
    git,
    sh,
    commit,
    makeRepository,
    task,
    stamp,
    since,
  };
}
