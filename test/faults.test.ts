import { expect, test } from "vitest";
import { runKills } from "./soak/kills.ts";

test("through kills, a full disk, a broken git, a stalled client and clock jumps, every promise holds", {
  timeout: 300_000,
}, async () => {
  const { faults, counts } = await runKills(1, 14);
  expect(faults).toEqual({});
  expect(Object.keys(counts)).toHaveLength(9);
  expect(counts.acknowledged).toBeGreaterThan(14);
});
