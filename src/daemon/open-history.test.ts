import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { Settings } from "../contract/settings.ts";
import { formatOf, migrations } from "../store/migrations.ts";
import { systemClock } from "../system/clock.ts";
import { openHistory } from "./open-history.ts";

const current = migrations.length;

async function start() {
  const home = mkdtempSync(join(tmpdir(), "bridge-open-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const log = { info() {}, warn() {}, error() {} };
  const onMigrating = vi.fn();
  const place = { home, clock: systemClock, log, settings: () => Settings.parse({}) };
  const open = async (...more) => (await openHistory(place, onMigrating, [...migrations, ...more])).close();
  await open();
  const formatAt = (...path) => formatOf(new Database(join(home, ...path)));
  return { home, open, onMigrating, formatAt };
}

test("a migration runs behind a snapshot of the older format", async () => {
  const { home, open, onMigrating, formatAt } = await start();
  expect(onMigrating).not.toHaveBeenCalled();
  await open("CREATE TABLE later (a TEXT) STRICT");
  const [snapshot] = readdirSync(join(home, "history-snapshots")).sort();
  expect([formatAt("history-snapshots", snapshot), formatAt("bridge.db")]).toEqual([current, current + 1]);
  expect(onMigrating).toHaveBeenCalledOnce();
});

test("a step that fails changes nothing", async () => {
  const { open, formatAt } = await start();
  await expect(open("DROP TABLE drafts; nonsense")).rejects.toThrow(/syntax/);
  expect(formatAt("bridge.db")).toBe(current);
  await open("DROP TABLE drafts");
});

test("without a snapshot nothing is migrated", async () => {
  const { home, open, formatAt } = await start();
  writeFileSync(join(home, "history-snapshots"), "in the way");
  await expect(open("DROP TABLE drafts")).rejects.toThrow(/Could not write a snapshot/);
  expect(formatAt("bridge.db")).toBe(current);
});
