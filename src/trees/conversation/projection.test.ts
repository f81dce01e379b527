import * as fc from "fast-check";
import { expect, test } from "vitest";
import { project } from "./projection.ts";

function projected(bodies, budget) {
  const entries = bodies.map(([kind, text], index) => ({ seq: index + 1, body: { kind, text, data: {} } })).reverse();
  const only = (kind) => entries.filter(({ body }) => body.kind === kind);
  return project({ summary: only("summary")[0], userMessages: only("user.message"), entries }, budget);
}

const turn = (n, replyChars) => [
  ["user.message", `ask-${n}.`],
  ["assistant.thought", "private"],
  ["assistant.message", `reply-${n}.${"x".repeat(replyChars)}`],
];

test("over budget, it keeps the user's messages and the latest turns whole, and says what it left out", () => {
  const text = projected(
    [1, 2, 3, 4, 5, 6].flatMap((n) => turn(n, 900)),
    3000,
  );
  expect(text.match(/(ask|reply)-\d|left out/g).join(" ")).toBe(
    "ask-1 ask-2 ask-3 left out ask-4 reply-4 ask-5 reply-5 ask-6 reply-6",
  );
  expect(text).toContain("files may have changed");
  expect(text).not.toContain("private");
});

test("it starts from the newest summary", () => {
  const text = projected([...turn(1, 0), ["summary", "older"], ...turn(2, 0), ["summary", "newer"], ...turn(3, 0)]);
  expect(text.match(/(ask|reply)-\d|older|newer|left out/g)).toEqual(["newer", "ask-3", "reply-3"]);
});

test("it fits any budget, keeps the order, and never drops anything in silence", async () => {
  const body = fc.tuple(fc.constantFrom("user.message", "assistant.message", "plan"), fc.nat(3000));
  const property = fc.property(
    fc.array(body, { minLength: 1, maxLength: 40 }),
    fc.integer({ min: 2000, max: 20_000 }),
    (sizes, budget) => {
      const text = projected(
        sizes.map(([kind, size], index) => [kind, `#${index} ${"x".repeat(size)}`]),
        budget,
      );
      const kept = [...text.matchAll(/#(\d+)/g)].map((match) => Number(match[1]));
      expect(text.length).toBeLessThanOrEqual(budget);
      expect(kept).toEqual(kept.toSorted((a, b) => a - b));
      expect(text.includes("left out")).toBe(kept.length < sizes.length);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 300 });
});
