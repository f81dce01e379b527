import * as fc from "fast-check";
import { expect, test } from "vitest";
import { normalizeScope, scopeMatcher, scopesOverlap } from "./scopes.ts";

test("two scopes that share any path are said to overlap", async () => {
  const name = fc.constantFrom("a", "b", "ab", "(a)", ".a");
  const joined = (part) => fc.array(part, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const glob = joined(fc.oneof(name, fc.constantFrom("*", "**", "a*", "{a,b}", "?", "[ab]", "{a/b,b}")));
  let shared = 0;
  const property = fc.property(glob, glob, fc.array(joined(name), { minLength: 20, maxLength: 20 }), (a, b, paths) => {
    if (!paths.filter(scopeMatcher([a])).some(scopeMatcher([b]))) return;
    shared++;
    expect([scopesOverlap([a], [b]), scopesOverlap([b], [a])]).toEqual([true, true]);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(shared).toBeGreaterThan(100);
  expect([
    scopesOverlap(["src/a/**"], ["src/ab/**"]),
    scopesOverlap(["SRC"], ["src/x"]),
    scopesOverlap([], ["**"]),
  ]).toEqual([false, true, false]);
});

test("a scope covers what a person would take it to, and cannot leave the repository", () => {
  const covers = scopeMatcher(normalizeScope(["./src/", "app/(auth)/[id]/**", "*.md"]));
  expect(["src/.x/y", "app/(auth)/[id]/page.tsx", "README.md"].every(covers)).toBe(true);
  expect(["src2/x", "app/auth/i/page.tsx", "docs/x.md"].some(covers)).toBe(false);
  for (const glob of ["/etc", "~/x", "..", "a/../../b", "{..,a}/x", "!src", "", "a\\b"]) {
    expect(() => normalizeScope([glob]), glob).toThrow(/The scope/);
  }
});
