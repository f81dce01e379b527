import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { BridgeError, messageOf } from "../contract/errors.ts";
import { ClippedText } from "../system/clipped-text.ts";
import { catalog, catalogEntry } from "./catalog.ts";
import { installFolder, type Surroundings } from "./locate.ts";

/** Fetches the pinned adapter beside its final place, so that a failed install leaves nothing half-made. */
export async function installProvider(name: string, { home, env }: Pick<Surroundings, "home" | "env">): Promise<void> {
  const entry = catalogEntry(name);
  if (!entry) {
    throw new BridgeError(
      "usage",
      `Bridge cannot install "${name}".`,
      `It installs ${Object.keys(catalog).join(", ")}.`,
    );
  }
  const folder = installFolder(home, name);
  const pending = `${folder}.pending`;
  const remove = (path: string) => rm(path, { recursive: true, force: true });
  await remove(pending);
  await mkdir(pending, { recursive: true });
  const flags = ["--global=false", "--ignore-scripts", "--engine-strict=false", "--no-audit", "--no-fund", "-E"];
  const output = new ClippedText(4000);
  try {
    const args = ["install", "--prefix", pending, ...flags, `${entry.package}@${entry.version}`];
    const npm = spawn("npm", args, { cwd: pending, env, stdio: ["ignore", "ignore", "pipe"] });
    npm.stderr.setEncoding("utf8").on("data", (text: string) => output.add(text));
    const [code] = await once(npm, "close");
    if (code !== 0 || !existsSync(join(pending, "node_modules", entry.entry))) throw new Error(`${output}`.trim());
  } catch (error) {
    await remove(pending);
    const hint = "Check that npm is on PATH and can reach its registry, then try again.";
    throw new BridgeError("failed", `npm could not install ${entry.package}: ${messageOf(error)}`, hint);
  }
  await remove(folder);
  await rename(pending, folder);
}
