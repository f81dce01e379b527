// The web UI in Chromium, on a heavy data directory: 200,000 entries in 1,000 sessions, ten tasks and a 1,000-file diff.
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { summary } from "../../scripts/demo/storefront.ts";
import { launchChromium, signIn } from "../../test/support/chromium.ts";
import { Sandbox, steps, writeFiles } from "../../test/support/sandbox.ts";
import { type Row, sample } from "../harness.ts";
import { word } from "../history/corpus.ts";
import { frames, paintTime, shownAt, transferredKilobytes } from "../web/measure.ts";
import { heavy, small, stage } from "../web/stage.ts";

type Side = Awaited<ReturnType<typeof stage>> & { page: Page };

const message = "[data-kind='assistant.message']";
const diffLine = "[aria-label=Review] .code";
const divergence = "[aria-label=Divergence]";

const longestFrame = (name: string, bridge: number[]): Row => ({
  name: `Longest frame ${name}`,
  bridge,
  percentile: 100,
  target: { limit: 50 },
});

/** Each screen's address, and what shows that its content is there. */
function screens({ long, task }: Side): Record<string, [address: string, selector: string, text?: string]> {
  return {
    "a 100,000-entry session": [`/s/${long}`, message],
    "the inbox": ["/", "[aria-label=Inbox] a"],
    "a 1,000-file diff": [`/s/${task}?tab=review`, diffLine],
    "sibling tasks": [`/s/${task}?tab=compare`, "[aria-label=Compare] .code"],
    "the terminal": [`/s/${task}?tab=terminal`, ".xterm-rows", "$"],
    "the trees": [`/s/${long}?tab=trees`, "[aria-label='Conversation tree'] li"],
    "a trace": [`/s/${task}?tab=trace`, "[aria-label=Trace]", "Stamp"],
    "a search": [`/search?text=${word(0)}`, "mark"],
    storage: ["/storage", "[aria-label=Checkouts] li", "Kept"],
    usage: ["/usage", "[aria-label='By task'] a"],
    providers: ["/setup", "[aria-label=Providers] li"],
  };
}

async function* paintRows(big: Side, little: Side): AsyncGenerator<Row> {
  for (const name of Object.keys(screens(big))) {
    const [bridge, samples] = [[], []];
    // The two take turns, so that a change in the machine's load falls on both.
    for (let run = 0; run < (name.includes("100,000") ? 15 : 5); run++) {
      for (const [side, times] of [[big, bridge] as const, [little, samples] as const]) {
        times.push(await paintTime(side.page, ...screens(side)[name]));
        await side.page.goto("about:blank");
      }
    }
    const baseline = { name: "with 100 entries, two tasks and ten changed files", samples };
    // These read every changed file, of which there are a hundred times as many.
    const target = { within: /diff|sibling|storage/.test(name) ? 3 : 1.5 };
    yield { name: `Load and paint ${name}`, bridge, baseline, target };
  }
}

async function* frameRows({ box, page, long, task }: Side): AsyncGenerator<Row> {
  await paintTime(page, `/s/${task}?tab=review`, diffLine);
  await sleep(1000);
  yield longestFrame("scrolling a 1,000-file diff", await frames(page, 600, "[aria-label=Diff]", 60));

  await paintTime(page, `/s/${long}`, message);
  await sleep(1000);
  yield longestFrame("scrolling a 100,000-entry session", await frames(page, 600, "[role=log]", -60));

  await paintTime(page, `/s/${long}`, message);
  const chunks = `${summary}\n\n`.repeat(20).match(/[\s\S]{1,16}/g);
  const prompt = steps(...chunks.flatMap((say) => [{ say }, { sleep: 20 }]));
  await box.api("turns/send", { session: long, provider: "scripted", repo: box.repo, prompt });
  await shownAt(page, "[role=log] .prose", "flaky gateway");
  const lengths: number[] = [];
  while ((await box.api("turns/get", { session: long })).state === "running")
    lengths.push(...(await frames(page, 120)));
  yield longestFrame("streaming Markdown into it", [...lengths, ...(await frames(page, 30))]);
}

async function editToDiverged({ page, task, worktree }: Side): Promise<Row> {
  await page.goto(`/s/${task}`);
  const edit = (text: string, state: string) => {
    writeFiles(worktree, { "a.txt": text });
    return shownAt(page, divergence, state);
  };
  const bridge = await sample(
    10,
    () => edit("from an editor\n", "Diverged"),
    // The page looks at intervals, so each edit comes at another point between two looks.
    (run) => edit("a\n", "Aligned").then(() => sleep(run * 70)),
  );
  return { name: "From an edit in another program to Diverged", bridge, percentile: 100, target: { limit: 2000 } };
}

export default async function* () {
  const boxes = [heavy, small].map(() => new Sandbox({ config: "notify = []" }));
  const browser = await launchChromium();
  try {
    const sides: Side[] = [];
    for (const [index, size] of [heavy, small].entries()) {
      const staged = await stage(boxes[index], size);
      sides.push({ ...staged, page: await signIn(browser, staged.box) });
    }
    const [big, little] = sides;
    const bridge = [await transferredKilobytes(big.page)];
    yield { name: "First load, gzipped, with the font", unit: "KB", bridge, target: { limit: 300 } };
    yield* paintRows(big, little);
    yield editToDiverged(big);
    yield* frameRows(big);
  } finally {
    await browser.close();
    await Promise.all(boxes.map((box) => box.close()));
  }
}
