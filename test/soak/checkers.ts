// Each checker reads the files that the run left behind, and returns what is wrong with them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readDatabase } from "../support/trees.ts";
import { processesOf } from "./faults.ts";

const wordsIn = (text) => [...new Set(text?.match(/word\d+x/g) ?? [])];
const linesOf = (file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : []);

function tally(items) {
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

const unsound = (all) => [
  ...all("PRAGMA integrity_check").filter((row) => row.integrity_check !== "ok"),
  ...all("PRAGMA foreign_key_check"),
];

const checkers = {
  "acknowledged but lost, or stored twice": ({ all, load }) => {
    const texts = all("SELECT text FROM entries WHERE kind = 'user.message' UNION ALL SELECT prompt FROM turns");
    const stored = tally(texts.flatMap(({ text }) => wordsIn(text)));
    return load.acknowledged.filter((word) => stored.get(word) !== 1);
  },
  "run twice, or before it was on record": ({ all, box }) => {
    const prompted = linesOf(box.env.AGENT_LOG).flatMap((line) => wordsIn(JSON.parse(line).prompt.at(-1).text));
    const recorded = new Set(
      all("SELECT text FROM entries WHERE kind = 'user.message'").flatMap(({ text }) => wordsIn(text)),
    );
    return [...tally([...linesOf(join(box.root, "ran")), ...prompted])].filter(
      ([word, runs]) => runs > 1 || !recorded.has(word),
    );
  },
  "turns not ended exactly once": ({ all }) =>
    all(`WITH ends AS (SELECT turn, count(*) AS n FROM entries WHERE kind = 'turn.ended' GROUP BY turn)
      SELECT id, state, n FROM turns LEFT JOIN ends ON turn = id WHERE state != 'queued' AND n IS NOT 1`),
  "requests without exactly one result": ({ all }) =>
    all(`SELECT payload ->> 'worker' AS worker FROM entries WHERE kind LIKE 'worker.%'
      GROUP BY 1 HAVING sum(kind = 'worker.result') != sum(kind = 'worker.requested')`),
  "approvals left open or decided twice": ({ all }) =>
    all(`SELECT payload ->> 'approval' AS id FROM entries WHERE kind = 'approval.resolved' GROUP BY 1 HAVING count(*) > 1
      UNION ALL SELECT id FROM approvals WHERE state = 'pending'`),
  "heads or parents that point at nothing": ({ all }) =>
    all(`SELECT head FROM conversations WHERE head NOT IN (SELECT id FROM entries)
      UNION ALL SELECT parent FROM entries WHERE parent NOT IN (SELECT id FROM entries)`),
  "gaps or repeats in the outbox": ({ load }) =>
    load.events.filter(({ seq, type }, index) => seq !== index + 1 || type === "reload").slice(0, 3),
  "entries announced but absent, or never announced": ({ all, load }) => {
    const announced = load.events.filter(({ type }) => type === "entry.appended").map(({ entryId }) => entryId);
    const stored = all("SELECT id FROM entries ORDER BY key").map(({ id }) => id);
    return announced.filter((id, index) => id !== stored[index]).slice(0, 3);
  },
  "leases left over": ({ all }) => all("SELECT * FROM workers WHERE lease OR state IN ('queued', 'running')"),
  "processes left over": ({ box }) => processesOf(box),
  "checkouts that git has and Bridge does not know": ({ all, box }) => {
    const known = new Set([box.repo, ...all("SELECT path FROM worktrees").map(({ path }) => path)]);
    const listed = box.git(box.repo, "worktree", "list", "--porcelain").match(/(?<=^worktree ).*/gm);
    return listed.filter((path) => !known.has(path));
  },
  "damage to bridge.db": ({ all }) => unsound(all),
  "damage to bridge-telemetry.db": ({ box }) =>
    existsSync(join(box.home, "bridge-telemetry.db")) ? readDatabase(box, unsound, "bridge-telemetry.db") : [],
  "internal errors": ({ load }) => [...new Set(load.surprises)],
};

/** Empty if every promise held. */
export function findFaults(box, load) {
  return readDatabase(box, (all) => {
    const found = Object.entries(checkers).map(([fault, check]) => [fault, check({ all, box, load })]);
    return Object.fromEntries(found.filter(([, cases]) => cases.length > 0));
  });
}
