import { expect, test } from "vitest";
import { matchesRules, prefixWords, suggestPrefixes } from "./commands.ts";

const rules = [["npm", "test"], ["ls"]];

test.each([
  "npm test",
  "npm test -- foo",
  "npm  'test' \"a b\" src/*.ts",
  "npm test && ls | ls",
  "npm test # ; rm x",
  "npm test \\; x",
])("a rule allows %j", (command) => expect(matchesRules(command, rules)).toBe(true));

test.each([
  ...[
    "npm test; rm x",
    "npm test && rm x",
    "npm test || rm x",
    "npm test\nrm x",
    "npm test | sh",
    "npm test & rm x",
    "npm test &",
  ],
  ...[
    "npm test $(rm x)",
    "npm test `rm x`",
    'npm test "$(rm x)"',
    "npm test <(rm x)",
    "npm test $X",
    "npm test $((1))",
  ],
  ...["npm test > f", "npm test 2>&1", "npm test < f", "npm test <<EOF\nx\nEOF", "> f npm test", "npm test [$(rm x)]"],
  ...[
    "X=1 npm test",
    "env npm test",
    "time npm test",
    "! npm test",
    "(npm test)",
    "{ npm test; }",
    "npm() { rm x; }; npm test",
  ],
  ...[
    "npm testx",
    "npm test:e2e",
    "npm",
    "npm tes?",
    "npm {test,publish}",
    "./npm test",
    "npm test 'open",
    "npm test\rrm x",
    "",
  ],
  ...["npm test $'\\x41'", "npm test *(e:'rm x':)", "npm test =(rm x)", `npm test ${"(".repeat(50_000)}`],
])("a rule does not allow %.40j", (command) => expect(matchesRules(command, rules)).toBe(false));

test("a suggested prefix never widens to a whole program, or to anything that a runner runs", () => {
  expect(suggestPrefixes("npm test -- a && npm run build --watch")).toEqual([
    ["npm", "test"],
    ["npm", "run", "build"],
  ]);
  expect(suggestPrefixes("git -C x push")).toEqual([["git", "-C", "x", "push"]]);
  expect(suggestPrefixes("sudo make install")).toEqual([["sudo", "make", "install"]]);
  expect(suggestPrefixes("npm test > out")).toBeNull();
  expect(["npm test", "a; b", "a *", ""].map(prefixWords)).toEqual([["npm", "test"], null, null, null]);
});
