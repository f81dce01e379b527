import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { referenceFiles } from "../scripts/reference-files.ts";
import { sandbox } from "./support/fixtures.ts";
import { executable } from "./support/sandbox.ts";

/** Runs a line of shell in which `bridge` is the built executable. */
function inShell(box, line) {
  const script = `bridge() { "${process.execPath}" "${executable}" "$@"; }\n${line} 2>&1`;
  return execFileSync("bash", ["-c", script], { cwd: box.repo, env: box.env, encoding: "utf8" });
}

test("the README's tour prints what it says", () => {
  const box = sandbox();
  const [, tour] = /```console\n([\s\S]*?)```/.exec(readFileSync("README.md", "utf8"));
  const commands = tour.split(/^\$ /m).slice(1);
  expect(commands.length).toBeGreaterThan(3);
  for (const [command, ...shown] of commands.map((block) => block.trimEnd().split("\n"))) {
    expect(inShell(box, command)).toContain(shown.join("\n"));
  }
  expect(box.git(box.repo, "status", "--porcelain")).toBe("");
});

test("the reference and the OpenAPI document are as `npm run docs` would make them", async () => {
  for (const [path, content] of Object.entries(await referenceFiles())) {
    expect(readFileSync(path, "utf8") === content, `${path} is out of date`).toBe(true);
  }
});

test("every link between the docs, and every test that they name, exists", () => {
  const pages = [".", "docs"]
    .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)))
    .filter((p) => p.endsWith(".md"));
  const missing = pages.flatMap((page) => {
    const text = readFileSync(page, "utf8");
    const links = [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target));
    const tests = text.match(/\b(src|test)\/[\w/.-]+\.test\.ts/g) ?? [];
    return [...links, ...tests].filter((path) => !existsSync(path));
  });
  expect(missing).toEqual([]);
});

test("bash completion knows commands, options and session names", async () => {
  const box = sandbox();
  await box.shell("true", "--name", "Fix login");
  const complete = (...words) =>
    inShell(
      box,
      `eval "$(bridge completion bash)"; COMP_WORDS=(bridge ${words.join(" ")}); COMP_CWORD=${words.length}; _bridge; echo "\${COMPREPLY[*]}"`,
    ).trim();
  expect([complete("rew"), complete("send", "fi"), complete("worktree", "path", "fi")]).toEqual([
    "rewind",
    "fix-login",
    "fix-login",
  ]);
  expect([
    complete("run", "--perm"),
    complete("run", "--permissions", "e"),
    complete("run", "--provider", "sh"),
  ]).toEqual(["--permissions", "edits", "shell"]);
});
