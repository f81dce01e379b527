import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

const checkout = fileURLToPath(new URL("../..", import.meta.url));
const root = realpathSync(mkdtempSync(join(tmpdir(), "bridge-install-")));
const source = join(root, "source");

/** Root may read and write anything, which hides a package that a user could not use. */
const stranger = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};
const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

function run(command, args, { cwd = root, env = {} } = {}) {
  const options = { cwd, env: { PATH: process.env.PATH, HOME: root, ...env }, ...stranger };
  return execFileSync(command, args, { ...options, encoding: "utf8", stdio: "pipe" });
}

function npm(args, cwd = root) {
  const settings = ["registry", "cafile", "nodedir", "proxy", "https-proxy"].flatMap((name) => {
    const value = execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
    return /^(null|undefined|)$/.test(value) ? [] : [[`npm_config_${name.replace("-", "_")}`, value]];
  });
  return run("npm", args, { cwd, env: { ...Object.fromEntries(settings), npm_config_audit: "false", JOBS: "max" } });
}

beforeAll(() => {
  // The files as they are now, committed or not.
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: checkout,
  });
  const archive = execFileSync("tar", ["-c", "--null", "-T", "-"], { cwd: checkout, input: files, maxBuffer: 2 ** 30 });
  mkdirSync(source);
  execFileSync("tar", ["-x"], { cwd: source, input: archive });
  if (stranger.uid) execFileSync("chown", ["-R", `${stranger.uid}:${stranger.gid}`, root]);
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    [...identity, "commit", "-qm", "source"],
  ])
    run("git", args, { cwd: source });
});

afterAll(() => rmSync(root, { recursive: true, force: true }));

/** Uses an installed executable as a new user would, and returns the way to call it. */
async function tryOut(prefix) {
  const home = `${prefix}-data`;
  const repo = `${prefix}-repo`;
  run("git", ["init", "-q", repo]);
  run("git", [...identity, "commit", "-q", "--allow-empty", "-m", "first"], { cwd: repo });
  const bridge = (...args) =>
    JSON.parse(run(join(prefix, "bin/bridge"), ["--json", ...args], { cwd: repo, env: { BRIDGE_HOME: home } }));
  onTestFinished(() => bridge("daemon", "stop"));
  const turn = bridge("run", "--provider", "shell", "id -u");
  expect(Number(turn.text)).toBeGreaterThan(0);
  expect(bridge("snapshot", "create").snapshots).toMatchObject([{ ok: true }]);
  const address = JSON.parse(readFileSync(join(home, "daemon.json"), "utf8"));
  await expectWebUi(address.url);
  return { bridge, address, turn };
}

/** npm blocks this process for minutes, in which a kept connection would die unnoticed. */
const unkept = { connection: "close" };

async function expectWebUi(url) {
  const page = await (await fetch(url, { headers: unkept })).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url), { headers: unkept });
  expect(script.headers.get("content-type")).toContain("javascript");
}

test("from `npm pack` it works, its daemon outlives an upgrade, and the newer executable then takes over", async () => {
  const prefix = join(root, "packed");
  const packAndInstall = (...flags) => {
    const tarball = join(source, npm(["pack"], source).trim().split("\n").at(-1));
    npm(["install", "--global", "--prefix", prefix, ...flags, tarball]);
  };
  packAndInstall();
  const { bridge, address, turn } = await tryOut(prefix);
  const installed = join(prefix, "lib/node_modules/bridge-agents");
  expect(readdirSync(installed)).not.toContain("src");

  const manifest = join(source, "package.json");
  writeFileSync(manifest, readFileSync(manifest, "utf8").replace(/"version": ".*"/, '"version": "99.0.0"'));
  rmSync(join(source, "dist"), { recursive: true });
  packAndInstall();
  const headers = { ...unkept, authorization: `Bearer ${address.token}`, "content-type": "application/json" };
  const call = async (path, input) =>
    (await fetch(`${address.url}/api/${path}`, { method: "POST", headers, body: JSON.stringify(input) })).status;
  expect([await call("snapshots/create", {}), await call("history/search", { text: "id" })]).toEqual([200, 200]);
  await expectWebUi(address.url);
  expect(bridge("send", turn.session, "echo upgraded").text).toBe("upgraded\n");
  expect(bridge("daemon", "status").pid).not.toBe(address.pid);
});

test("from a git URL it works", async () => {
  const prefix = join(root, "cloned");
  npm(["install", "--global", "--install-links", "--prefix", prefix, `git+file://${source}`]);
  await tryOut(prefix);
});
