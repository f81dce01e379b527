import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { cache } from "../test/support/real-providers.ts";

/** Installs a baseline into the cache, once, and returns its package's folder. */
export function peer(name: string, version: string): string {
  const prefix = join(cache, "peers", `${name.replace(/\W/g, "")}-${version}`);
  const folder = join(prefix, "node_modules", name);
  if (existsSync(folder)) return folder;
  mkdirSync(prefix, { recursive: true });
  const flags = ["--ignore-scripts", "--engine-strict=false", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", "--prefix", prefix, ...flags, `${name}@${version}`], {
    stdio: ["ignore", "ignore", 2],
  });
  return folder;
}
