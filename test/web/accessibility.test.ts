import { expect, test } from "vitest";
import { sandbox } from "../support/fixtures.ts";
import { click, sees, seriousViolations, useBrowser } from "../support/pages.ts";
import { steps, writeFiles } from "../support/sandbox.ts";

const open = useBrowser();

const looks = {
  light: {},
  "dark, at phone width": { colorScheme: "dark", viewport: { width: 390, height: 800 } },
};

test.for(Object.keys(looks))(
  "axe finds nothing serious on any screen, and none scrolls sideways (%s)",
  async (look) => {
    const box = sandbox({ files: { "a.js": "const a = 1; // one\n" } });
    const markdown =
      "# Done\n\n- [x] a `b` [c](https://example.test)\n\n```js\nlet d = f('e', 1); // g\n```\n\n|h|\n|-|\n|i|";
    const prompt = steps({ write: ["a.js", 'export const a = f("b", 2); // two\n'] }, { say: markdown });
    const { turns } = await box.json([
      "run",
      "--provider",
      "scripted",
      "--provider",
      "scripted",
      "--name",
      "Task",
      prompt,
    ]);
    const [diverged, waiting] = turns;
    writeFiles(diverged.worktree.path, { "new.txt": "new\n" });
    await box.json(["delegate", waiting.session, "--provider", "shell", "--scope", "*", "sleep 600"]);
    await box.json([
      "send",
      waiting.session,
      "--detach",
      steps({ ask: { kind: "execute", rawInput: { command: "make it" } } }),
    ]);
    const page = await open(box, "", looks[look]);
    const found = [];
    async function check(screen, sign) {
      await page.getByRole("main").getByText(sign).or(page.getByRole("dialog").getByText(sign)).first().waitFor();
      found.push(...(await seriousViolations(page)).map((violation) => `${screen} ${violation}`));
      const overflows = await page.getByRole("main").evaluate((main) => main.scrollWidth > main.clientWidth);
      if (overflows) found.push(`${screen} scrolls sideways`);
    }
    const screens = {
      "/": "What should an agent do?",
      "/search?text=done": "Agent",
      "/storage": "Kept:",
      "/usage": "By task",
      "/setup": "needs no account",
      [`/s/${waiting.session}`]: "The agent wants to run",
      [`/s/${waiting.session}?tab=trees`]: "lease on",
      [`/s/${waiting.session}?tab=trace&turn=${waiting.id}`]: "Stamp",
      [`/s/${waiting.session}?tab=compare`]: "two",
      [`/s/${diverged.session}?tab=terminal`]: "Diverged",
      [`/s/${diverged.session}?tab=review`]: "// two",
      [`/s/${diverged.session}`]: "Carry on",
    };
    for (const [address, sign] of Object.entries(screens)) {
      await page.goto(address);
      await check(address, sign);
    }
    await click(page, "Restore the files…");
    await check("a dialog", "Restore files");
    await page.keyboard.press("Escape");
    await page.keyboard.press("Control+k");
    await sees(page, "Commands");
    await check("the palette", "Commands");
    expect(found).toEqual([]);
  },
);
