// Installs and builds whatever is missing or stale. It runs before any dependency exists, so it uses only Node.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const root = join(import.meta.dirname, "..");

/** Its output goes to stderr, because stdout belongs to the command that the user asked for. */
function run([program, ...args]) {
  const { status } = spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

/** Runs `work` unless `marker` shows that it already ran on these inputs. */
function refresh({ label, marker, inputs, work }) {
  const path = join(root, marker);
  const digest = createHash("sha256").update(inputs).digest("hex");
  if (existsSync(path) && readFileSync(path, "utf8") === digest) return;
  console.error(`bridge: ${label}`);
  work();
  writeFileSync(path, digest);
}

function listSources(folder) {
  return readdirSync(join(root, folder), { recursive: true })
    .filter((name) => !name.endsWith(".test.ts"))
    .map((name) => `${name} ${statSync(join(root, folder, name)).mtimeMs}`);
}

const lockfile = readFileSync(join(root, "package-lock.json"), "utf8");

/** The flags undo what an outer `npm install -g` or `--omit=dev` passes down. */
export function npm(command, ...flags) {
  run(["npm", command, "--include=dev", "--global=false", "--location=project", "--prefix", root, ...flags]);
}

export function install() {
  refresh({
    label: "installing dependencies",
    marker: "node_modules/.bridge-installed",
    inputs: lockfile,
    work: () => npm("install", "--no-save"),
  });
}

export function build() {
  refresh({
    label: "building",
    marker: "dist/.built",
    inputs: [lockfile, ...listSources("src"), ...listSources("scripts")].join("\n"),
    work: () => run([process.execPath, "scripts/build.mjs"]),
  });
}
