import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import Database from "better-sqlite3";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sandbox, sandboxWithProviders } from "./support/fixtures.ts";
import { cache, tools } from "./support/real-providers.ts";
import { eventually, steps, writeFiles } from "./support/sandbox.ts";
import { claudeLines as c, jsonl, codexLines as x } from "./support/transcripts.ts";

const opening = [c.user("u1", null, "Fix the login"), c.say("a1", "u1", "first")];
const textsOf = (entries) => entries.flatMap((entry) => entry.text ?? []);

function save(box, name, records) {
  writeFiles(box.root, { [name]: typeof records === "string" ? records : jsonl(records) });
  return join(box.root, name);
}

/** Runs Claude Code or Codex themselves, as a user would without Bridge. */
function runOnItsOwn(box, provider, args) {
  const modules = join(cache, "providers", provider, "node_modules");
  const [program, ...first] =
    provider === "claude"
      ? [join(modules, `@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`)]
      : [process.execPath, join(modules, "@openai/codex/bin/codex.js")];
  const running = promisify(execFile)(program, [...first, ...args], { cwd: box.repo, env: box.env });
  running.child.stdin.end();
  return running;
}

test.each([
  ["claude", "codex", ["-p"], ["-p", "-c"], tools.claude.command("echo ran")],
  [
    "codex",
    "claude",
    ["exec", "-s", "danger-full-access"],
    ["exec", "resume", "--last"],
    { tool: "exec_command", input: { cmd: "echo ran" } },
  ],
])(
  "what the real %s wrote imports with every message once, and carries on under %s",
  async (from, to, start, resume, tool) => {
    const { box, model } = await sandboxWithProviders();
    const prompts = [model.script(tool, { text: "The zebra is fed." }), model.script({ text: "So is the yak." })];
    await runOnItsOwn(box, from, [...start, prompts[0]]);
    const [session] = (await box.json(["import"])).sessions;
    await runOnItsOwn(box, from, [...resume, prompts[1]]);
    expect(await box.json(["import"])).toMatchObject({ sessions: [session], entries: 3, skipped: 0 });

    const entries = await box.entries(session);
    expect(await box.entries(session, { all: true })).toEqual(entries);
    expect(entries.map(({ kind, text }) => [kind, text])).toEqual([
      ["user.message", prompts[0]],
      ["tool.call", expect.stringContaining("echo ran")],
      ["tool.result", expect.stringContaining("ran")],
      ["assistant.message", "The zebra is fed."],
      ["turn.ended", undefined],
      ["user.message", prompts[1]],
      ["assistant.message", "So is the yak."],
      ["turn.ended", undefined],
    ]);
    const [first, second] = entries.flatMap((entry) => entry.data.usage ?? []);
    expect(first.outputTokens).toBe(2 * second.outputTokens);
    expect((await box.json(["usage"])).rows[0].outputTokens).toBe(3 * second.outputTokens);
    expect((await box.json(["status", session])).divergence.state).toBe("unknown");

    const next = model.script({ text: "Carried on." });
    const turn = await box.json(["send", session, next, "--provider", to]);
    expect(turn).toMatchObject({ continued: "projected", worktree: { state: "present" } });
    expect(turn.text).toContain("Carried on.");
    expect(model.saw(next).at(-1)).toMatch(/The zebra is fed.*So is the yak/);

    // Bridge ran that last turn, so its provider's record of it is no news.
    expect(await box.json(["import"])).toMatchObject({ sessions: [], unchanged: 2 });
  },
);

test("a file that is no transcript is named and skipped, the rest go on, and no source changes", async () => {
  const box = sandbox();
  const files = [
    save(box, "in/a.jsonl", `${jsonl(opening)}{"cut`),
    save(box, "in/b.jsonl", "not a transcript\n"),
    save(box, "in/deep/c.JSONL", [x.meta(), ...x.turn("one", "first")]),
    save(box, "in/d.jsonl", [{ type: "bridge.session", version: 2 }]),
  ];
  fs.symlinkSync(join(box.root, "in"), join(box.root, "in/loop"));
  const look = () => files.map((file) => [fs.readFileSync(file, "utf8"), fs.statSync(file).mtimeMs]);
  const before = look();

  const { code, stdout, stderr } = await box.bridge(["import", "../in"]);

  expect([code, stdout]).toEqual([0, expect.stringContaining("Imported 6 entries into 2 sessions")]);
  expect(stderr).toMatch(/b\.jsonl: it holds no conversation/);
  expect(stderr).toMatch(/d\.jsonl: it is an export of a version/);
  expect(stderr).toMatch(/1 line \(cut off or not JSON\) of .*a\.jsonl/);
  expect(await box.json(["import", "../in"])).toMatchObject({ sessions: [], skipped: 3 });
  expect(look()).toEqual(before);
  await box.json(["import", "nowhere"], { code: 2 });
});

test("a session whose repository is gone says how to name another, and then a grown file leaves its head alone", async () => {
  const box = sandbox();
  const [session] = (await box.json(["import", save(box, "t", opening)])).sessions;
  const send = ["send", session, "--provider", "scripted", steps({ say: "carried on" })];
  expect((await box.json(send, { code: 3 })).error).toMatchObject({
    message: expect.stringContaining("/gone/app"),
    hint: expect.stringContaining("--repo"),
  });
  const turn = await box.json([...send, "--repo", box.repo]);
  await box.json(["import", save(box, "t", [...opening, c.user("u2", "a1", "meanwhile")])]);
  expect((await box.json(["status", session])).leaf).toBe(turn.leaf);
  expect((await box.json(["search", "meanwhile"])).hits).toMatchObject([{ session, active: false }]);
});

test("a crash in the middle of an import leaves no session, and the next import is whole", async () => {
  const box = sandbox();
  const records = Array.from({ length: 20_000 }, (_, i) => c.user(`u${i}`, i ? `u${i - 1}` : null, `message ${i}`));
  const file = save(box, "long.jsonl", records);
  await box.json(["daemon", "start"]);
  const db = new Database(join(box.home, "bridge.db"), { readonly: true });
  const stored = () => db.prepare("SELECT count(*) FROM entries").pluck().get();
  const importing = box.bridge(["import", file]);
  await eventually(stored);
  await box.killDaemon();
  expect((await importing).code).toBe(1);

  expect((await box.json(["ls", "--all"])).sessions).toEqual([]);
  await eventually(() => stored() === 0);
  db.close();
  expect((await box.json(["import", file])).entries).toBe(20_000);
});

test("a file that fails part-way leaves nothing of its session", async () => {
  const box = sandbox();
  const { leaf } = await box.shell("true");
  const entry = (id) => ({ type: "entry", id, parent: null, kind: "user.message", text: "zebra", data: {} });
  const ids = Array.from({ length: 500 }, (_, i) => i.toString(16).padStart(16, "0"));
  const header = { type: "bridge.session", version: 1, id: "f".repeat(16), provider: "claude" };
  const report = await box.json(["import", save(box, "t", [header, ...[...ids, leaf].map(entry)])], { code: 1 });
  expect(report).toMatchObject({ sessions: [], files: [{ problem: expect.stringContaining("belongs to session") }] });
  expect((await box.json(["search", "zebra"])).hits).toEqual([]);
  expect((await box.json(["import", save(box, "t", [header, ...ids.map(entry)])])).entries).toBe(500);
});

test("export then import gives the same tree", async () => {
  const [here, there] = [sandbox(), sandbox()];
  await Promise.all([here, there].map((box) => box.json(["daemon", "start"])));
  const text = fc.string({ unit: "binary", minLength: 1 }).map((tail) => `say ${tail}`);
  const operation = fc.oneof(fc.record({ say: text }), fc.record({ fork: fc.nat() }), fc.record({ attach: text }));
  const withoutStamps = (entries) => entries.map(({ stamp, unstamped, ...entry }) => entry);
  const property = fc.asyncProperty(fc.array(operation, { maxLength: 8 }), async (operations) => {
    const { session } = await here.json(["run", "--provider", "scripted", "--here", steps({ say: "start" })]);
    for (const { say, fork, attach } of operations) {
      const entries = await here.entries(session, { all: true });
      if (fork !== undefined) {
        await here.api("conversation/fork", { session, entry: entries[fork % (entries.length + 1)]?.id ?? null });
        continue;
      }
      const attachments = attach && [
        { name: "a.txt", mimeType: "text/plain", base64: Buffer.from(attach).toString("base64") },
      ];
      await here.api("turns/send", { session, prompt: steps({ say: say ?? "seen" }), attachments });
      await eventually(async () => (await here.api("sessions/status", { session })).state === "idle");
    }
    const exported = (await here.bridge(["export", session])).stdout;
    const paths = [save(there, "export.jsonl", exported)];
    expect(await there.api("history/import", { paths })).toMatchObject({ sessions: [session], skipped: 0 });
    for (const all of [true, false]) {
      const entries = await there.entries(session, { all });
      expect(withoutStamps(entries)).toEqual(withoutStamps(await here.entries(session, { all })));
      expect(entries.filter((entry) => entry.stamp)).toEqual([]);
    }
    const attachmentsIn = (jsonl) => jsonl.split("\n").filter((line) => line.startsWith('{"type":"attachment"'));
    expect(attachmentsIn((await there.json(["export", session])).text)).toEqual(attachmentsIn(exported));
    expect(await here.api("history/import", { paths })).toMatchObject({ sessions: [], unchanged: 1 });
    await here.api("sessions/end", { session });
  });
  await fc.assert(property, { seed: 8, numRuns: 8, endOnFailure: true });
});

test("an export of many pieces is whole, and Markdown holds the active branch with its text kept as text", async () => {
  const box = sandbox();
  const long = "a😀".repeat(200_000);
  const hostile = "<script>x</script> ![a](http://127.0.0.1/a.png)\n```\nunclosed <b>";
  const records = [...opening, c.user("u2", "a1", long), c.user("u3", "a1", hostile), c.say("a3", "u3", "last")];
  const [session] = (await box.json(["import", save(box, "t", records)])).sessions;
  const lines = (await box.bridge(["export", session])).stdout.trim().split("\n");
  expect(textsOf(lines.map((line) => JSON.parse(line)))).toEqual(["Fix the login", "first", long, hostile, "last"]);

  const { stdout } = await box.bridge(["export", session, "--format", "md"]);
  expect(stdout.replace(/ · .*UTC/g, "")).toBe(
    [
      "# Fix the login",
      "## User\n\n> Fix the login",
      "## Assistant\n\n> first",
      "## User\n\n> \\<script>x\\</script> \\![a](http://127.0.0.1/a.png)\n> ```\n> unclosed <b>",
      "## Assistant\n\n> last\n\n",
    ].join("\n\n"),
  );
});
