// Installs and builds whatever is missing or stale. It runs before any dependency exists, so it uses only Node.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** Runs `command` unless `marker` shows that it already ran on these inputs. */
function refresh({ label, marker, inputs, command }) {
  const path = join(root, marker);
  const digest = createHash("sha256").update(inputs).digest("hex");
  if (existsSync(path) && readFileSync(path, "utf8") === digest) return;
  console.error(`bridge: ${label}`);
  // Its output goes to stderr, because stdout belongs to the command that the user asked for.
  const { status } = spawnSync(command[0], command.slice(1), { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(path, digest);
}

function listSources(folder) {
  return readdirSync(join(root, folder), { recursive: true })
    .filter((name) => !name.endsWith(".test.ts"))
    .map((name) => `${name} ${statSync(join(root, folder, name)).mtimeMs}`);
}

const lockfile = readFileSync(join(root, "package-lock.json"), "utf8");

refresh({
  label: "installing dependencies (SQLite may take a minute or two to compile)",
  marker: "node_modules/.bridge-installed",
  inputs: `${process.versions.modules} ${lockfile}`,
  command: ["npm", "install", "--no-save", "--include=dev", "--global=false", "--prefix", root],
});
refresh({
  label: "building",
  marker: "dist/.built",
  inputs: [lockfile, ...listSources("src"), ...listSources("scripts")].join("\n"),
  command: [process.execPath, "scripts/build.mjs"],
});
