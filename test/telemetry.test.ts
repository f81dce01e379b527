import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { sandbox, sandboxWithProviders } from "./support/fixtures.ts";
import { tools } from "./support/real-providers.ts";

test("trace shows a turn's spans, with none of its text", async () => {
  const { box, model } = await sandboxWithProviders();
  const prompt = model.script(tools.claude.command("touch zebra"), { text: "Done." });
  const { session } = await box.json(["run", "--detach", "--provider", "claude", prompt]);
  await box.json(["approve", (await box.nextApproval(session)).id]);
  await box.json(["wait", session]);

  const { spans } = await box.json(["trace", session]);
  expect(new Set(spans.map(({ name }) => name.split(" ")[0]))).toEqual(
    new Set(["invoke_agent", "execute_tool", "bridge.approval_wait", "bridge.stamp", "bridge.provider_start"]),
  );
  expect(JSON.stringify(spans)).not.toMatch(/zebra|play-|Done/);
  expect((await box.bridge(["trace", session])).stdout).toMatch(/invoke_agent claude +[\d.]+ m?s +█{30}/);
});

test("turns give the same entries and usage whether telemetry is healthy, locked, corrupt or unwritable", async () => {
  const troubles = {
    healthy: () => {},
    locked: (file) => new Database(file).exec("BEGIN EXCLUSIVE"),
    corrupt: (file) => writeFileSync(file, "rubbish ".repeat(1000)),
    unwritable: (file) => mkdirSync(file),
  };
  const records = [];
  for (const [name, cause] of Object.entries(troubles)) {
    const { box, model } = await sandboxWithProviders();
    const holder = cause(join(box.home, "bridge-telemetry.db"));
    const { session } = await box.json(["run", "--provider", "claude", model.script({ text: "One." })]);
    const isReadable = name === "healthy" || name === "corrupt";
    await box.json(["trace", session], { code: isReadable ? 0 : 1 });
    await box.json(["send", session, model.script({ text: "Two." })]);
    const entries = (await box.entries(session)).map(({ kind, text, data }) => ({ kind, text, data }));
    const record = JSON.stringify({ entries, usage: await box.api("usage/list", { by: "provider" }) });
    // Claude Code makes a side call, whose cost falls in whichever turn is running when it ends.
    records.push(JSON.parse(record, (key, value) => (key === "costUsd" ? value > 0 : value)));
    const { checks } = await box.api("doctor/check");
    expect(checks.find((check) => check.name === "telemetry").ok).toBe(isReadable);
    holder?.close();
  }
  expect(records[0].usage.rows[0].outputTokens).toBeGreaterThan(0);
  for (const record of records) expect(record).toEqual(records[0]);
});

test("an append that is rolled back gives no span", async () => {
  const box = sandbox();
  const { session } = await box.shell("true");
  const before = await box.api("history/trace", { session });
  const db = new Database(join(box.home, "bridge.db"));
  db.exec("CREATE TRIGGER refuse BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'no room'); END");
  expect((await box.bridge(["send", session, "true"])).code).toBe(1);
  expect(await box.api("history/trace", { session })).toEqual(before);
  db.exec("DROP TRIGGER refuse").close();
});
