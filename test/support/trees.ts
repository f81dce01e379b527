// Reads the three trees straight from SQLite, git and the disk, using none of Bridge's code.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";

/** Runs `read` on one consistent view of bridge.db. */
export function readDatabase(box, read, file = "bridge.db") {
  const db = new Database(join(box.home, file), { readonly: true });
  try {
    return db.transaction(() => read((sql, ...values) => db.prepare(sql).all(...values)))();
  } finally {
    db.close();
  }
}

/** Whether nothing is running or owed. A queued worker may wait for ever, behind a lease. */
export function isQuiet(box) {
  const busy = `SELECT 1 FROM turns t LEFT JOIN workers w USING (session)
      WHERE t.state IN ('running', 'waiting') OR (t.state = 'queued' AND NOT held AND w.state IS NOT 'queued')
    UNION ALL SELECT 1 FROM workers WHERE state = 'running' UNION ALL SELECT 1 FROM owed_results`;
  return readDatabase(box, (all) => all(busy).length === 0);
}

/** A checkout's HEAD, index, modes and bytes; null if it is not there. */
export function checkoutState(box, path) {
  if (!existsSync(path)) return null;
  const names = readdirSync(path, { recursive: true }).filter((name) => !/^\.git(\/|$)/.test(name));
  const files = names.sort().flatMap((name) => {
    const stats = lstatSync(join(path, name));
    return stats.isFile() ? [[name, stats.mode & 0o100, readFileSync(join(path, name), "utf8")]] : [];
  });
  return { head: box.git(path, "rev-parse", "HEAD"), index: box.git(path, "ls-files", "--stage"), files };
}

export function readTrees(box) {
  return readDatabase(box, (all) => {
    const keyed = (sql) => Object.fromEntries(all(sql).map((row) => [Object.values(row)[0], row]));
    const paths = [box.repo, ...all("SELECT path FROM worktrees").map(({ path }) => path)];
    const refs = box.git(box.repo, "for-each-ref", "--format=%(refname) %(objectname)").split("\n");
    return {
      entries: keyed("SELECT * FROM entries"),
      heads: keyed("SELECT session, head FROM conversations"),
      agents: ["agents", "approvals", "usage", "rules"].map((table) => keyed(`SELECT * FROM ${table}`)),
      workers: keyed("SELECT * FROM workers"),
      checkouts: Object.fromEntries(paths.map((path) => [path, checkoutState(box, path)])),
      refs: Object.fromEntries(refs.map((line) => line.split(" "))),
    };
  });
}
