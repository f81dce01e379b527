import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/fixtures.ts";
import { choose, click, keepPort, region, sees, useBrowser } from "../support/pages.ts";
import { steps, writeFiles } from "../support/sandbox.ts";
import { claudeLines, jsonl } from "../support/transcripts.ts";

const open = useBrowser();

test("an imported session is searched, opened at the hit, read on to its end, exported and forgotten", async () => {
  const box = sandbox();
  const lines = Array.from({ length: 200 }, (_, n) => [
    claudeLines.user(`u${n}`, n === 0 ? null : `a${n - 1}`, `Question ${n}`),
    claudeLines.say(`a${n}`, `u${n}`, n === 100 ? "The wombat is here" : `Answer ${n}`),
  ]);
  const abandoned = claudeLines.user("side", "a3", "A numbat, on a branch that was left");
  writeFiles(box.root, { "old/session.jsonl": jsonl(lines.flat().toSpliced(8, 0, abandoned)) });
  const page = await open(box, "/search");
  await click(page, "Import");
  await page.getByRole("dialog").getByRole("textbox").fill("~/old");
  await page.keyboard.press("Enter");
  await sees(page, "Imported 1 session");
  await click(page, "Close");

  await page.getByRole("searchbox").fill("numbat");
  await page.getByRole("link", { name: /other branch/ }).click();
  await sees(page, "This is another branch");
  await page.goBack();
  await page.getByRole("searchbox").fill("wombat");
  await page.getByRole("link", { name: /wombat/ }).click();
  const hit = page.locator("article[aria-current]");
  await sees(hit, "The wombat is here");
  await expect.poll(async () => Math.abs((await hit.boundingBox()).y - 450)).toBeLessThan(300);
  await sees(region(page, "Divergence"), "Unknown");

  const seen = new Set();
  const scrollUntil = (text, by) =>
    expect
      .poll(
        async () => {
          const shown = await page.getByRole("log").evaluate((log, top) => {
            log.scrollBy({ top });
            return [...log.querySelectorAll("[data-kind='user.message']")].map((row) => row.textContent);
          }, by);
          for (const question of shown) seen.add(question);
          return shown;
        },
        { timeout: 60_000, interval: 10 },
      )
      .toContain(text);
  await scrollUntil("Question 199", 600);
  await scrollUntil("Question 0", -600);
  expect(seen).not.toContain("A numbat, on a branch that was left");

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    choose(page, "Task actions", "Export as JSONL"),
  ]);
  const [{ id }] = (await box.json(["ls", "--all"])).sessions;
  expect(readFileSync(await download.path(), "utf8")).toBe((await box.bridge(["export", id])).stdout);

  await page.getByRole("textbox", { name: "Message" }).fill("a draft about the wombat");
  await choose(page, "Task actions", "Forget…");
  await click(page, "Forget for good");
  await sees(page, "The conversation is forgotten");
  expect((await box.json(["search", "wombat"])).hits).toEqual([]);
  await expect.poll(() => page.evaluate(() => JSON.stringify(localStorage))).not.toContain("wombat");
});

test("compacting appends a summary, and usage and the turn's trace are shown", async () => {
  const box = sandbox();
  const { session } = await box.json(["run", "--provider", "scripted", "--name", "Counted", steps({ say: "Hello" })]);
  const page = await open(box, `/s/${session}`);
  await choose(page, "Task actions", "Compact the conversation");
  await sees(page, "Summary of the conversation so far");
  await page.getByRole("link", { name: "Usage" }).click();
  await sees(page, "220");
  await region(page, "By task").getByRole("link", { name: "Counted" }).click();
  await sees(region(page, "Trace"), "Turn scripted");
});

test("after the daemon is killed mid-turn the open page shows every entry once, and a saved link still works", async () => {
  const box = sandbox();
  const { session } = await box.json([
    "run",
    "--provider",
    "scripted",
    "--detach",
    "--name",
    "Long",
    steps({ say: "Before" }, { ask: {} }),
  ]);
  keepPort(box);
  const page = await open(box, `/s/${session}`);
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await box.killDaemon();
  await sees(page, "Reconnecting");
  await page.getByRole("textbox", { name: "Message" }).fill("typed while it was down");
  await page.keyboard.press("Enter");
  await sees(page, "Nothing was sent");

  await box.json(["send", session, steps({ say: "After" })]);
  const said = () => page.locator("[data-kind='assistant.message']").allInnerTexts();
  await expect.poll(said).toEqual(["Before", "After"]);
  const kinds = () => page.getByRole("article").evaluateAll((rows) => rows.map((row) => row.dataset.kind));
  // The call and how it was settled are told in the row of its request.
  const stored = (await box.entries(session)).map(({ kind }) => kind).filter((kind) => !/resolved|tool/.test(kind));
  await expect.poll(kinds).toEqual(stored);
  expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
  expect(await page.getByRole("textbox", { name: "Message" }).inputValue()).toBe("typed while it was down");

  const tab = await page.context().newPage();
  await tab.goto("/s/long");
  await tab.getByText("After", { exact: true }).waitFor();
});

test("a page that opens in the middle of a streamed message shows it whole, and once", async () => {
  const box = sandbox();
  const { session, worktree } = await box.shell(
    "printf 'one '; until [ -e go ]; do sleep 0.05; done; printf two",
    "--detach",
  );
  const page = await open(box, `/s/${session}`);
  const output = () => page.getByRole("log").locator("pre").allInnerTexts();
  await expect.poll(output).toEqual(["one"]);
  writeFiles(worktree.path, { go: "" });
  await sees(page, /^Done/);
  expect(await output()).toEqual(["one two"]);
});

test("code is coloured as it streams and in a diff, with none of its text lost", async () => {
  const box = sandbox();
  const code = "const a = 1;\nlet b = 2;\nreturn a + b;";
  const chunks = `\`\`\`ts\n${code}\n\`\`\``.match(/[\s\S]{1,4}/g).flatMap((say) => [{ say }, { sleep: 20 }]);
  const { session } = await box.json(["run", "--provider", "scripted", steps({ write: ["sum.ts", code] })]);
  const page = await open(box, `/s/${session}?tab=review`);
  const keywords = (place) => () => place.locator(".hljs-keyword").allInnerTexts();
  await expect.poll(keywords(region(page, "Review"))).toEqual(["const", "let", "return"]);

  await box.json(["send", session, steps(...chunks)]);
  const block = page.locator("[data-kind='assistant.message'] pre");
  await expect.poll(keywords(block)).toEqual(["const", "let", "return"]);
  expect(await block.textContent()).toBe(code);
});
