import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { listDirectory } from "./listing.ts";
import { hasRecentSnapshot } from "./retention.ts";
import { logSweep, sweep } from "./sweep.ts";

// Permissions do not stop root, so a refusal to delete is injected.
const refused = vi.hoisted(() => new Set());
vi.mock("node:fs", async (original) => {
  const real = await original();
  const unlinkSync = (path) => {
    if (refused.has(path)) throw new Error("EPERM");
    real.unlinkSync(path);
  };
  return { ...real, unlinkSync };
});

const minute = 60_000;
const hour = 60 * minute;
const now = Date.parse("2027-01-04T01:00:00Z");
const stem = (index) => `bridge-history-20260101T${String(index).padStart(9, "0")}Z`;
const day = (time) => new Date(time).toISOString().slice(0, 10);

function inDirectory(work) {
  const directory = fs.mkdtempSync(join(tmpdir(), "bridge-retention-"));
  try {
    work(directory);
  } finally {
    refused.clear();
    fs.rmSync(directory, { recursive: true });
  }
}

/** Writes one generated item and returns the names that it made. */
function plant(directory, { kind, age, bytes }, index) {
  const [db, json] = [`${stem(index)}.db`, `${stem(index)}.json`];
  const manifest = (more) =>
    JSON.stringify({ version: 1, file: db, createdAt: new Date(now - age), sha256: "a".repeat(64), ...more });
  const body = Buffer.alloc(bytes);
  const link = Symbol();
  const files = {
    pair: { [json]: manifest(), [db]: body },
    pending: { [`.${db}`]: body },
    orphan: { [db]: body },
    newerManifest: { [json]: manifest({ version: 2 }), [db]: body },
    tornManifest: { [json]: manifest().slice(0, 30), [db]: body },
    misdirected: { [json]: manifest({ file: `${stem(0)}.db.bak` }), [db]: body },
    loneManifest: { [json]: manifest() },
    foreign: { [`${db}.bak`]: body, [`bridge-history-mine-${index}.db`]: body, [`copy of ${db}`]: body },
    linkedDatabase: { [json]: manifest(), [db]: link },
    linkedManifest: { [json]: link, [db]: body },
    linkedDebris: { [`.${db}`]: link, [db]: link },
  }[kind];
  for (const [name, content] of Object.entries(files)) {
    if (content === link) fs.symlinkSync("elsewhere", join(directory, name));
    else fs.writeFileSync(join(directory, name), content);
    // A pair's modification time is deliberately useless, as it is after copying the folder.
    const modified = new Date(kind === "pair" ? now - (index % 5) * hour : now - age);
    fs.lutimesSync(join(directory, name), modified, modified);
  }
  return Object.keys(files);
}

const untouchable = [
  "newerManifest",
  "tornManifest",
  "misdirected",
  "loneManifest",
  "foreign",
  "linkedDatabase",
  "linkedManifest",
  "linkedDebris",
];
const item = fc.record({
  kind: fc.oneof(
    { weight: 6, arbitrary: fc.constant("pair") },
    { weight: 2, arbitrary: fc.constantFrom("pending", "orphan") },
    { weight: 1, arbitrary: fc.constantFrom(...untouchable) },
  ),
  age: fc.oneof(
    fc.integer({ min: -48, max: 24 * 20 }).map((hours) => hours * hour),
    fc.integer({ min: -48, max: 24 * 20 }).map((hours) => hours * hour + minute),
    fc.integer({ min: -10, max: 130 }).map((minutes) => minutes * minute),
  ),
  bytes: fc.integer({ min: 0, max: 2000 }),
  /** Which of its files, if any, cannot be deleted. */
  stuck: fc.integer({ min: 0, max: 20 }),
});

test("retention keeps exactly what its rules promise, in any folder", async () => {
  const items = fc.uniqueArray(item, { selector: ({ age }) => age, maxLength: 40, size: "max" });
  const ceiling = fc.oneof(fc.integer({ min: 1, max: 15_000 }), fc.constant(1e9));
  const property = fc.property(items, ceiling, (generated, maxBytes) =>
    inDirectory((directory) => {
      const planted = generated.map((each, index) => {
        const names = plant(directory, each, index);
        const size = names.reduce((sum, name) => sum + fs.lstatSync(join(directory, name)).size, 0);
        if (each.stuck < names.length) refused.add(join(directory, names[each.stuck]));
        return { ...each, names, size };
      });
      const before = fs.readdirSync(directory).length;

      const counters = sweep({ directory, now, maxBytes });

      const left = new Set(fs.readdirSync(directory));
      const surviving = (each) => each.names.filter((name) => left.has(name));
      const ifDeleted = (each) => each.names.slice(each.stuck);
      const pairs = planted.filter((each) => each.kind === "pair").sort((a, b) => a.age - b.age);
      const ranked = [...pairs.filter((pair) => pair.age >= 0), ...pairs.filter((pair) => pair.age < 0)];
      const days = ranked.map((pair) => day(now - pair.age));
      const laterDays = [...new Set(days)].filter((each) => !days.slice(0, 4).includes(each)).slice(0, 7);
      const wanted = ranked.filter(
        (_, at) => at < 4 || (laterDays.includes(days[at]) && days.indexOf(days[at]) === at),
      );
      const total = (list) => list.reduce((sum, pair) => sum + pair.size, 0);
      const kept = wanted.filter((_, at) => at === 0 || total(wanted.slice(0, at + 1)) <= maxBytes);

      for (const each of planted) {
        const isYoungDebris = each.kind !== "pair" && each.age <= hour;
        const stays = kept.includes(each) || untouchable.includes(each.kind) || isYoungDebris;
        expect(surviving(each), JSON.stringify(each)).toEqual(stays ? each.names : ifDeleted(each));
      }
      if (counters.undeletable === 0) expect(counters.overBudget).toBe(total(kept) > maxBytes);

      const lines = [];
      const write = (_, message) => lines.push(message);
      logSweep({ info: write, warn: write }, counters);
      const isWorthALine = left.size < before || counters.undeletable > 0 || total(kept) > maxBytes;
      expect(lines).toEqual(isWorthALine ? [expect.stringMatching(/^bridge: history snapshot retention .*kept=/)] : []);
    }),
  );
  await fc.assert(property, { seed: 20270104, numRuns: 300 });
});

test.each([
  [14 * minute, true],
  [15 * minute, false],
  [-minute, false],
])("a snapshot %i ms old lets the startup export be skipped: %s", (age, expected) => {
  inDirectory((directory) => {
    plant(directory, { kind: "pair", age, bytes: 1 }, 0);
    expect(hasRecentSnapshot(listDirectory(directory), now)).toBe(expected);
  });
});
