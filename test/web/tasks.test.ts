import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, sandboxWithProviders } from "../support/fixtures.ts";
import { choose, click, onMessage, region, say, sees, useBrowser } from "../support/pages.ts";
import { tools } from "../support/real-providers.ts";
import { steps, writeFiles } from "../support/sandbox.ts";

const open = useBrowser();
const read = (...path) => readFileSync(join(...path), "utf8");
const scripted = (box, ...list) => box.json(["run", "--provider", "scripted", "--name", "Task", steps(...list)]);
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

test("a first run picks a repository and starts Claude Code, whose command is approved in place and whose model gets a line comment", async () => {
  const { box, model } = await sandboxWithProviders();
  const page = await open(box, "", { cwd: box.root });
  await sees(page, "Welcome to Bridge");
  await click(page, "Choose a repository");
  await page.keyboard.type("~/rep");
  await page.getByRole("option", { name: "~/repo repository", selected: true }).waitFor();
  await page.keyboard.press("Enter");

  const message = page.getByRole("textbox", { name: "Message" });
  await message.evaluate((field, base64) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "pasted.png", { type: "image/png" }));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, pixel);
  await say(page, model.script(tools.claude.command("echo made > made.txt"), { text: "It is **made**." }));

  await sees(region(page, "The agent wants to run"), "echo made > made.txt");
  await expect.poll(() => page.title()).toMatch(/^\(1\) /);
  const [{ id }] = (await box.json(["ls"])).sessions;
  const { worktree } = await box.json(["status", id]);
  expect(existsSync(join(worktree.path, "made.txt"))).toBe(false);
  await page.keyboard.press("Control+Shift+Enter");
  await page.locator("strong", { hasText: "made" }).waitFor();
  expect(read(worktree.path, "made.txt")).toBe("made\n");
  expect(model.lastSaw("play-1-now")).toContain('"media_type":"image/png"');
  await page.getByRole("img", { name: "pasted.png" }).waitFor();

  model.cue("review comments", { text: "Comment taken." });
  await click(page, /^Review/);
  await click(page, "Comment on line 1");
  await page.keyboard.type("Say quokka instead");
  await page.reload();
  await click(page, "Send to the agent");
  await sees(page, "Comment taken.");
  expect(model.lastSaw("review comments")).toContain("made.txt:1\\n> made\\nSay quokka instead");
});

test("a question is answered in place, and a rate limit offers another provider", async () => {
  const { box, model } = await sandboxWithProviders();
  const options = ["Redis", "SQLite"].map((label) => ({ label, description: label }));
  const questions = [{ question: "Which store?", header: "Store", multiSelect: false, options }];
  const { session } = await box.json([
    "run",
    "--detach",
    model.script({ tool: "AskUserQuestion", input: { questions } }, { status: 429 }),
  ]);
  const page = await open(box, `/s/${session}`);
  await page.getByRole("radio", { name: "SQLite" }).check();
  await click(page, "Answer");
  await click(page, "Carry on with scripted");
  await page.getByText("ok", { exact: true }).waitFor();
  expect((await box.entries(session)).find(({ kind }) => kind === "approval.resolved").text).toContain("SQLite");
});

test("forking changes no file and shows diverged; restoring and undoing are separate steps", async () => {
  const box = sandbox();
  const { session, worktree } = await scripted(box, { write: ["a.txt", "one\n"] }, { say: "Wrote the first" });
  await box.json(["send", session, steps({ write: ["a.txt", "two\n"] }, { say: "Wrote the second" })]);
  const page = await open(box, `/s/${session}`);
  const divergence = region(page, "Divergence");
  await sees(divergence, "Aligned");

  await onMessage(page, /^Wrote the first/, /^Fork here/);
  await sees(divergence, "Diverged");
  await sees(divergence, "a.txt");
  await sees(page, "Forking changed no file");
  expect(read(worktree.path, "a.txt")).toBe("two\n");

  await click(page, "Restore the files…");
  await click(page, "Restore files");
  await sees(divergence, "Aligned");
  expect(read(worktree.path, "a.txt")).toBe("one\n");

  await click(divergence, "Undo restore");
  await click(page.getByRole("dialog"), "Undo restore");
  await sees(divergence, "Diverged");
  expect(read(worktree.path, "a.txt")).toBe("two\n");

  await click(page, "Split into a new task…");
  await click(page, "Split");
  await page.waitForURL((url) => !url.pathname.includes(session));
  const split = await box.json(["status", new URL(page.url()).pathname.slice(3)]);
  expect([read(split.worktree.path, "a.txt"), read(worktree.path, "a.txt")]).toEqual(["one\n", "two\n"]);
});

test("an edit made elsewhere shows in the divergence and the diff, and takes a viewed mark away", async () => {
  const box = sandbox();
  const { session, worktree } = await box.shell("echo one > a.txt");
  const page = await open(box, `/s/${session}?tab=review`);
  const viewed = page.getByRole("checkbox", { name: "Viewed a.txt" });
  await viewed.check();
  writeFiles(worktree.path, { "a.txt": "from the editor\n" });
  await sees(region(page, "Divergence"), "Diverged");
  await sees(region(page, "Review"), "from the editor");
  expect(await viewed.isChecked()).toBe(false);
  writeFiles(worktree.path, { "a.txt": "one\n" });
  await sees(region(page, "Divergence"), "Aligned");
});

test("edit and resend starts a sibling branch, and the fork point leads back to the first", async () => {
  const box = sandbox();
  const { session } = await box.shell("echo start");
  await box.json(["send", session, "echo apple | rev"]);
  const page = await open(box, `/s/${session}`);
  await onMessage(page, "echo apple", "Edit and resend");
  await page.getByRole("dialog").getByRole("textbox").fill("echo pear | rev");
  await click(page, "Send on a new branch");
  await sees(page, "raep");
  expect(await page.getByText("elppa").count()).toBe(0);
  await box.json(["wait", session]);
  await choose(page, "Branch 2 of 2", "echo apple | rev");
  await sees(page, "elppa");
});

test("a task is checked, committed, landed and archived from Review, and reopened from Storage", async () => {
  const box = sandbox({ files: { "a.txt": "a\n", "bridge.toml": 'check = "grep landed a.txt"\n' } });
  const { session, worktree } = await box.shell("echo landed > a.txt");
  const page = await open(box, `/s/${session}?tab=review`);
  await click(page, "Run check");
  await click(page, "Trust");
  await region(page, "Inbox").getByRole("img", { name: "Check passed" }).waitFor();
  await choose(page, "Land", "Merge into the base…");
  await sees(page, /uncommitted/);
  await click(page, "Commit…");
  await page.getByLabel("Commit message").fill("Land it");
  await click(page, "Commit");
  await sees(page, /^Committed/);
  await choose(page, "Land", "Merge into the base…");
  await click(page.getByRole("dialog"), "Land");
  await click(page, "Archive the task");
  await sees(page, "Its checkout was reclaimed");
  expect([read(box.repo, "a.txt"), box.git(box.repo, "log", "-1", "--format=%s")]).toEqual(["landed\n", "Land it"]);
  expect(existsSync(worktree.path)).toBe(false);

  await page.getByRole("link", { name: "Storage" }).click();
  await click(page, "Reopen");
  await sees(page, "Nothing would be lost by reclaiming it");
  expect(read(worktree.path, "a.txt")).toBe("landed\n");
  await click(page, "Take one now");
  await sees(region(page, "Snapshots"), "verified");
});

test("a delegated worker shows in all three trees, and adopting it changes the task's files", async () => {
  const box = sandbox();
  const { session, worktree } = await scripted(box, { say: "Ready" });
  const page = await open(box, `/s/${session}?tab=trees`);
  await click(page, "Delegate");
  await page.getByLabel("What it should do").fill("echo by the worker > w.txt");
  await page.getByRole("combobox").selectOption("shell");
  await page.getByLabel(/Paths that it may change/).fill("w.txt");
  await click(page.getByRole("dialog"), "Delegate");

  await click(region(page, "Agents tree"), /lease on w.txt/);
  const lit = (tree) => region(page, `${tree} tree`).locator("[data-related]").allInnerTexts();
  await expect.poll(() => lit("Workspace")).toEqual([expect.stringContaining("Worker's worktree")]);
  await expect.poll(() => lit("Conversation")).toEqual([expect.stringContaining("by the worker")]);

  await click(page, "Adopt…");
  expect(existsSync(join(worktree.path, "w.txt"))).toBe(false);
  await click(page, "Adopt changes");
  await sees(region(page, "Agents tree"), "adopted");
  expect(read(worktree.path, "w.txt")).toBe("by the worker\n");
});

test("the composer completes files, keeps its draft, and queues behind a running turn", async () => {
  const box = sandbox();
  const { session } = await box.json(["run", "--provider", "scripted", "--detach", steps({ sleep: 600_000 })]);
  const page = await open(box, `/s/${session}`);
  const message = page.getByRole("textbox", { name: "Message" });
  await message.pressSequentially("Read @sb");
  await page.getByRole("option", { name: "@src/b.txt" }).waitFor();
  await page.keyboard.press("Enter");
  await page.reload();
  expect(await message.inputValue()).toBe("Read @src/b.txt ");
  await click(page, "Queue");
  await sees(region(page, "Queue"), "Read @src/b.txt");
  await click(page, "Stop");
  await click(page, "Resume");
  await page.getByText("ok", { exact: true }).waitFor();
});

test("inbox rows keep their places under the pointer, and a key goes to what needs the user", async () => {
  const box = sandbox();
  const older = await box.json(["run", "--provider", "scripted", "--name", "Older", "hello"]);
  await box.json(["run", "--provider", "scripted", "--name", "Newer", "hello"]);
  const page = await open(box);
  const rows = region(page, "Inbox").getByRole("link");
  const order = () => rows.evaluateAll((links) => links.map((link) => link.title));
  await rows.first().hover();
  await box.json([
    "send",
    older.session,
    "--detach",
    steps({ ask: { kind: "execute", rawInput: { command: "make it" } } }),
  ]);
  await sees(rows.last(), "make it");
  expect(await order()).toEqual(["Newer", "Older"]);
  await page.mouse.move(900, 500);
  await expect.poll(order).toEqual(["Older", "Newer"]);

  await page.keyboard.press("Escape");
  await page.keyboard.press("n");
  await page.getByLabel("Why not").fill("Not today");
  await click(page, "Deny");
  await sees(page, "reject_once");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("newer");
  await page.getByRole("option", { name: /^Newer/, selected: true }).waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Newer" }).waitFor();
});

test("a page that is not being looked at notifies, once asked to", async () => {
  const box = sandbox();
  const { session } = await scripted(box, { say: "Ready" });
  const page = await open(box, "", { permissions: ["notifications"] });
  await choose(page, "Settings", "Browser notifications");
  // A headless browser always has the focus, and no desktop to show anything on.
  await page.evaluate(`document.hasFocus = () => false;
    window.shown = [];
    Notification = class extends Notification {
      constructor(title, options) { super(title, options); shown.push([title, options.body]); }
    }`);
  await box.json(["send", session, "--detach", steps({ ask: { kind: "execute", rawInput: { command: "make it" } } })]);
  await expect.poll(() => page.evaluate("shown")).toEqual([["Task", "Waiting for you: make it"]]);
});

test("a task syncs with a base that moved, and its diff goes side by side", async () => {
  const box = sandbox();
  const { session, worktree } = await box.shell("echo changed > a.txt");
  writeFiles(box.repo, { "src/b.txt": "from the base\n" });
  box.git(box.repo, "commit", "-qam", "Move the base");
  const page = await open(box, `/s/${session}?tab=review`);
  await choose(page, "Sync", "Rebase on the base");
  await sees(page, "Sync with main");
  expect([read(worktree.path, "src/b.txt"), read(worktree.path, "a.txt")]).toEqual(["from the base\n", "changed\n"]);

  const topOf = async (name) => (await page.getByRole("button", { name, exact: true }).boundingBox()).y;
  const drop = async () => (await topOf("Comment on line 1")) - (await topOf("Comment on deleted line 1"));
  await expect.poll(drop).toBeGreaterThan(0);
  await click(page, "Side by side");
  await expect.poll(drop).toBe(0);
});

test("a new task takes a file by @, a command by /, a model and plan mode, and its plan is accepted in place", async () => {
  const { box, model } = await sandboxWithProviders();
  writeFiles(box.repo, { "my notes.txt": "About the numbat\n" });
  box.git(box.repo, "add", "-A");
  box.git(box.repo, "commit", "-qm", "Add notes");
  writeFiles(box.root, { ".claude/commands/greet.md": "---\ndescription: Greet\n---\nSay hello." });
  const page = await open(box);
  await choose(page, "Model", /^Haiku/);
  await click(page, "Plan");
  const message = page.getByRole("textbox", { name: "Message" });
  await message.fill("/gree");
  await page.getByRole("option", { name: /^\/greet/ }).waitFor();
  const play = model.script(...tools.claude.plan("First **measure**"), { text: "Under way." });
  await message.fill(`${play} @notes`);
  await page.getByRole("option", { name: "my notes.txt" }).click();
  await click(page, "Start task");
  await sees(region(page, "The agent has a plan"), "measure");
  await click(page, "Accept plan");
  await sees(page, "Under way.");
  expect(model.lastSaw(play)).toContain("About the numbat");
  expect(JSON.parse(model.lastSaw(play)).model).toContain("haiku");
});
