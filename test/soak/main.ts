// `npm run soak [-- --kills N --minutes N --seed N]`. It reads /proc, so it needs Linux.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Sandbox } from "../support/sandbox.ts";
import { runKills } from "./kills.ts";
import { footprintOf, streamSessions } from "./streams.ts";

const number = (initial) => ({ type: "string", default: String(initial) });
const { values } = parseArgs({ options: { kills: number(1000), minutes: number(20), seed: number(1) } });
const killsPerRound = 100;

async function killAll(kills, firstSeed) {
  const totals = {};
  for (let round = 0; round * killsPerRound < kills; round++) {
    const seed = firstSeed + round * 2;
    const { faults, counts } = await runKills(seed, Math.min(killsPerRound, kills - round * killsPerRound));
    for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
    const isSound = Object.keys(faults).length === 0;
    console.log(`seed ${seed}: ${isSound ? "every check held" : JSON.stringify(faults, null, 2)}`);
    if (!isSound) process.exitCode = 1;
  }
  console.log(totals);
}

async function holdStreams(minutes) {
  const box = new Sandbox({ config: "notify = []" });
  const over = new AbortController();
  let chunks = 0;
  try {
    const { done } = await streamSessions(box, 32, over.signal, () => chunks++);
    const samples = [];
    while (samples.length < minutes * 6) {
      await Promise.race([sleep(10_000), done]);
      samples.push(footprintOf(box.daemon.pid));
    }
    over.abort();
    // The first quarter is warm-up; the second is what the last must stay near.
    const quarter = (index, key) => {
      const part = samples.slice((index * samples.length) / 4, ((index + 1) * samples.length) / 4);
      return part.map((sample) => sample[key]).sort((a, b) => a - b)[part.length >> 1];
    };
    console.log(`32 sessions streamed ${chunks} chunks in ${minutes} minutes`);
    for (const key of ["megabytes", "descriptors"]) {
      console.log(`${key}, the median of each quarter: ${[0, 1, 2, 3].map((index) => quarter(index, key)).join(", ")}`);
      if (quarter(3, key) > quarter(1, key) * 1.15) process.exitCode = 1;
    }
  } finally {
    await box.close();
  }
}

if (Number(values.kills) > 0) await killAll(Number(values.kills), Number(values.seed));
if (Number(values.minutes) > 0) await holdStreams(Number(values.minutes));
