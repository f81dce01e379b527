import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../system/clock.ts";
import { maxQueuedSpans, Telemetry } from "./telemetry.ts";

function start(options = {}) {
  const home = mkdtempSync(join(tmpdir(), "bridge-telemetry-"));
  const warnings = [];
  const log = { warn: (fields) => warnings.push(fields.problem) };
  const telemetry = new Telemetry({ home, clock: systemClock, log, ...options });
  onTestFinished(async () => {
    await telemetry.close();
    rmSync(home, { recursive: true });
  });
  return { telemetry, warnings, file: join(home, "bridge-telemetry.db") };
}

const span = (startedAt, more = {}) => ({
  kind: "stamp",
  session: "s",
  turn: "t",
  startedAt,
  endedAt: startedAt + 5,
  ok: true,
  ...more,
});

test("spans read back under OpenTelemetry's names, without figures that were not reported", async () => {
  const { telemetry } = start();
  const usage = { inputTokens: 10, cachedTokens: 90, outputTokens: 7, costUsd: null };
  telemetry.record(span(2, { kind: "tool", tool: "edit", ok: false }));
  telemetry.record(span(1, { kind: "turn", provider: "claude", usage }));
  telemetry.record(span(3, { session: "other" }));
  const [turn, tool, ...rest] = await telemetry.read("s", 10);
  expect(turn).toMatchObject({ name: "invoke_agent claude", durationMs: 5, status: "ok" });
  expect(turn.attributes).toEqual({
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.conversation.id": "s",
    "gen_ai.agent.name": "claude",
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.cache_read.input_tokens": 90,
    "gen_ai.usage.output_tokens": 7,
  });
  expect(tool).toMatchObject({ name: "execute_tool edit", status: "error" });
  expect(rest).toEqual([]);
});

test("while the file is locked the queue is bounded and counts what it drops, then drains", async () => {
  const { telemetry, file, warnings } = start();
  const holder = new Database(file);
  holder.exec("BEGIN EXCLUSIVE");
  for (let i = 0; i < maxQueuedSpans + 7; i++) telemetry.record(span(i));
  await telemetry.flush();
  await expect(telemetry.read("s", 1)).rejects.toThrow(/locked/);
  expect(telemetry.health()).toMatchObject({ queued: maxQueuedSpans, dropped: 7 });
  expect(warnings).toEqual(["database is locked"]);

  holder.close();
  expect(await telemetry.read("s", 2 * maxQueuedSpans)).toHaveLength(maxQueuedSpans);
  expect(telemetry.health()).toEqual({ queued: 0, dropped: 7, failure: null });
});

test("a corrupt file is set aside and started afresh", async () => {
  const { telemetry, file } = start();
  writeFileSync(file, "not a database ".repeat(500));
  telemetry.record(span(1));
  expect(await telemetry.read("s", 10)).toHaveLength(1);
  expect(readFileSync(`${file}.corrupt`, "utf8")).toContain("not a database");
});

test("a file that cannot be opened is reported, and one that was deleted comes back", async () => {
  const { telemetry, file } = start();
  mkdirSync(file);
  telemetry.record(span(1));
  await telemetry.flush();
  expect(telemetry.health().failure.message).toMatch(/unable to open/);
  rmSync(file, { recursive: true });
  await telemetry.flush();
  expect(existsSync(file)).toBe(true);
});

test("the file stays under its budget by dropping the oldest spans", async () => {
  const maxBytes = 1024 * 1024;
  const { telemetry, file } = start({ maxBytes });
  for (let i = 0; i < 30_000; i++) {
    telemetry.record(span(i));
    if (i % 1000 === 0) await telemetry.flush();
  }
  const kept = await telemetry.read("s", 30_000);
  expect(statSync(file).size).toBeLessThanOrEqual(maxBytes);
  expect(Date.parse(kept[0].startedAt)).toBeGreaterThan(0);
  expect(Date.parse(kept.at(-1).startedAt)).toBe(29_999);
});
