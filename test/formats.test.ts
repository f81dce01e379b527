import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { migrations } from "../src/store/migrations.ts";
import { sandbox } from "./support/fixtures.ts";

const recorded = (name) => gunzipSync(readFileSync(new URL(`formats/${name}.gz`, import.meta.url)));
const schemaOf = (db) =>
  db
    .prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'search_index_*' ORDER BY name")
    .pluck()
    .all();

test.each(migrations.map((_, index) => index + 1))("a history of format %i reads as it was written", async (format) => {
  const box = sandbox();
  const file = join(box.home, "bridge.db");
  writeFileSync(file, recorded(`${format}.db`));
  const [old, fresh] = [new Database(file), new Database(":memory:").exec(migrations.slice(0, format).join(";"))];
  const advice = "A released format never changes: add a migration. If it is unreleased, run `npm run record-format`.";
  expect(schemaOf(fresh), advice).toEqual(schemaOf(old));
  old.close();

  await box.json(["daemon", "start"]);
  for (const [session, { active, all }] of Object.entries(JSON.parse(recorded(`${format}.json`)))) {
    expect(await box.entries(session, { all: true })).toMatchObject(all);
    expect((await box.entries(session)).map((entry) => entry.id)).toEqual(active);
  }
  expect((await box.json(["search", "CAFE", "数据"])).hits).not.toEqual([]);
});
