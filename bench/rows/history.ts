// Imports 1 GB of transcripts, 1,000,000 entries, and measures everything else on the history that makes.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, Sandbox } from "../../test/support/sandbox.ts";
import { claudeLines, jsonl } from "../../test/support/transcripts.ts";
import { type Row, sample, timed } from "../harness.ts";
import { rareWord, word, writeTranscripts } from "../history/corpus.ts";
import { appendRows } from "../history/in-process.ts";
import { daemonRows, openingRow } from "../history/peers.ts";
import { addTasks, wideRows } from "../history/wide.ts";

function peakMemory(name: string, box: Sandbox): Row {
  const kilobytes = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${box.daemon.pid}/status`, "utf8"))?.[1]);
  return { name: `Daemon's peak memory ${name}`, unit: "MB", bridge: [kilobytes / 1000], target: { limit: 300 } };
}

/** The slowest answer that the daemon gave while `work` ran, which no stall of its event loop can be longer than. */
async function slowestAnswerDuring(box: Sandbox, name: string, work: Promise<unknown>): Promise<Row> {
  let isDone = false;
  let slowest = 0;
  const done = work.finally(() => (isDone = true));
  while (!isDone) {
    slowest = Math.max(slowest, await timed(() => box.api("daemon/status")));
    await sleep(5);
  }
  await done;
  return { name: `Slowest answer during ${name}`, bridge: [slowest], target: { limit: 50 } };
}

/** Starts a daemon and lets it take its first snapshot, so that later starts take none. */
async function settle(box: Sandbox) {
  await box.json(["daemon", "start"]);
  await eventually(async () => (await box.api("snapshots/list")).snapshots.length > 0);
}

async function* importRows(box: Sandbox): AsyncGenerator<Row> {
  const msPerMegabyte: number[] = [];
  const prepare = (name: string, sizes: number[]) => {
    const path = join(box.root, "transcripts", name);
    const megabytes = writeTranscripts(path, sizes) / 1e6;
    return async () =>
      msPerMegabyte.push((await timed(() => box.api("history/import", { paths: [path] }))) / megabytes);
  };
  const importTenth = prepare("tenth", Array(100).fill(1000));
  const importRest = prepare("rest", [100_000, ...Array(800).fill(1000)]);
  await importTenth();
  yield await slowestAnswerDuring(box, "a 1 GB import", importRest());
  yield peakMemory("importing 1 GB", box);
  const baseline = { name: "the first tenth", samples: msPerMegabyte.slice(0, 1) };
  yield {
    name: "Import, the other nine tenths",
    unit: "ms/MB",
    bridge: msPerMegabyte.slice(1),
    baseline,
    target: { within: 1.5 },
  };
}

async function* searchRows(box: Sandbox): AsyncGenerator<Row> {
  for (const [name, text] of [
    ["rare", rareWord],
    ["common", word(0)],
  ]) {
    // ripgrep must read everything to know the newest matches, but is spared printing them.
    const args = ["--ignore-case", "--fixed-strings", "--count", text, join(box.root, "transcripts")];
    yield {
      name: `First page of a search over 1,000,000 entries, ${name} word`,
      bridge: await sample(20, () => box.api("history/search", { text })),
      baseline: { name: "ripgrep", samples: await sample(5, () => execFileSync("rg", args)) },
      target: { faster: 10 },
    };
  }
}

/** Takes turns between the two, so that a change in the machine's load falls on both. */
async function compare(
  name: string,
  within: number,
  [big, small]: (() => Promise<number>)[],
  runs: number,
  against: string,
) {
  const [bridge, samples] = [[], []];
  for (let run = 0; run < runs; run++) {
    bridge.push(await big());
    samples.push(await small());
  }
  return { name, bridge, baseline: { name: against, samples }, target: { within } };
}

/** Each corpus begins with its longest session, and only a corpus's first prompt holds the rare word. */
async function longestSession(box: Sandbox): Promise<string> {
  return (await box.api("history/search", { text: rareWord })).hits[0].session;
}

async function* scaleRows(big: Sandbox, small: Sandbox): AsyncGenerator<Row> {
  const sides = [];
  for (const box of [big, small]) {
    const session = await longestSession(box);
    sides.push({ box, session, entry: (await box.entries(session, { limit: 100 }))[0].id });
  }
  const calls = {
    Open: ({ box, session }) => box.api("conversation/log", { session }),
    Fork: ({ box, session, entry }) => box.api("conversation/fork", { session, entry }),
    List: ({ box }) => box.api("sessions/list"),
  };
  for (const [name, call] of Object.entries(calls)) {
    const timers = sides.map((side) => () => timed(() => call(side)));
    yield compare(`${name} with 1,000,000 entries stored`, 1.5, timers, 100, "with 1,000 in as many sessions");
  }
}

async function startTime(box: Sandbox): Promise<number> {
  await box.json(["daemon", "stop"]);
  return timed(() => box.json(["daemon", "start"]));
}

async function overlongLine(box: Sandbox): Promise<Row> {
  const path = join(box.root, "overlong.jsonl");
  writeFileSync(path, jsonl([claudeLines.user("u1", null, "before")]));
  truncateSync(path, statSync(path).size + 1e9);
  appendFileSync(path, `\n${jsonl([claudeLines.user("u2", "u1", "after")])}`);
  await box.api("history/import", { paths: [path] });
  return peakMemory("skipping a line of 1 GB", box);
}

export default async function* () {
  const [big, small, empty] = [new Sandbox(), new Sandbox(), new Sandbox()];
  try {
    for (const box of [big, small, empty]) await settle(box);
    yield* importRows(big);
    yield* searchRows(big);
    const long = await longestSession(big);
    yield openingRow(big, long);

    writeTranscripts(join(small.root, "few"), [100, ...Array(900).fill(1)]);
    await small.json(["import", join(small.root, "few")]);
    yield* scaleRows(big, small);
    yield compare("Start-up with 1 GB of history", 1.2, [() => startTime(big), () => startTime(empty)], 10, "empty");
    yield overlongLine(empty);
    yield* daemonRows(big, long);

    await empty.json(["import", join(small.root, "few", "0.jsonl")]);
    const short = await longestSession(empty);
    await addTasks(big, { sessions: 1050, worktrees: 50 });
    await addTasks(empty, { sessions: 5, worktrees: 2 });
    yield* wideRows([
      { box: big, long },
      { box: empty, long: short },
    ]);

    const [first] = (await big.api("sessions/list")).sessions;
    await big.json(["daemon", "stop"]);
    yield* appendRows(big.home, first.id);
  } finally {
    await Promise.all([big, small, empty].map((box) => box.close()));
  }
}
