import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../../../contract/caller.ts";
import type { Git } from "../git/git.ts";
import { indexSignature } from "../git/index-listing.ts";
import { type Layout, readIfPresent } from "../git/layout.ts";
import { displayPath, signatureOf, statOf } from "../git/paths.ts";
import { hasSettled } from "../stamps/contents.ts";

/** The files outside a checkout that decide what git ignores and converts in it, whether or not they exist. */
export async function ruleFiles(git: Git, { gitDir, commonDir }: Layout) {
  const { HOME: home = "/", XDG_CONFIG_HOME: xdg = join(home, ".config"), GIT_CONFIG_GLOBAL: global } = git.env;
  const files = new Set([
    ...["config", "info/exclude", "info/attributes"].map((name) => join(commonDir, name)),
    ...["config.worktree", "info/sparse-checkout"].map((name) => join(gitDir, name)),
    ...["config", "ignore", "attributes"].map((name) => join(xdg, "git", name)),
    global ?? join(home, ".gitconfig"),
  ]);
  const records = (await git.records(["config", "--list", "--show-origin", "-z"])).map(displayPath);
  let ignoresCase = false;
  for (let at = 0; at < records.length; at += 2) {
    const origin = records[at]?.startsWith("file:") ? resolve(git.dir, `${records[at]?.slice(5)}`) : null;
    const [key = "", value = ""] = records[at + 1]?.split("\n") ?? [];
    const named = value.replace(/^~(?=\/)/, home);
    if (origin) files.add(origin);
    if (origin && /^include(if\..*)?\.path$/.test(key)) files.add(resolve(dirname(origin), named));
    if (/^core\.(excludes|attributes)file$/.test(key)) files.add(resolve(git.dir, named));
    if (key === "core.ignorecase") ignoresCase = !/^(false|no|off|0)$/i.test(value);
  }
  return { files: [...files], ignoresCase };
}

/** Differs from the last one whenever the rules may have changed. Null if a file is too new to tell. */
export function rulesSignature(files: string[], env: Environment): string | null {
  let signature = "";
  for (const name in env) if (/^(GIT_CONFIG|HOME$|XDG_CONFIG_HOME$)/.test(name)) signature += `${name}=${env[name]}\0`;
  for (const file of files) {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    if (stats?.isFile() && !hasSettled(stats)) return null;
    signature += stats?.isFile() ? signatureOf(stats) : "-";
  }
  return signature;
}

/** The same for the commit that `head`, the text of the HEAD file, leads to, and for the index. */
export function historySignature(layout: Layout, head: string): string | null {
  const { gitDir, commonDir } = layout;
  const ref = /^ref: (.*)/.exec(head)?.[1];
  const loose = ref ? readIfPresent(join(commonDir, ref)) : head;
  if (loose) return loose.startsWith("ref:") ? null : `${loose} ${indexSignature(layout)}`;
  const packed = statOf(join(commonDir, "packed-refs"));
  if (packed && !hasSettled(packed)) return null;
  const tables = [gitDir, commonDir].map((dir) => readIfPresent(join(dir, "reftable", "tables.list")));
  return `${signatureOf(packed)} ${tables} ${indexSignature(layout)}`;
}
