/** One line of the report. Samples are in `unit`, and less is better. */
export type Row = {
  name: string;
  unit?: string;
  bridge: number[];
  /** What Bridge is measured against, in the same run. A row with a `limit` needs none. */
  baseline?: { name: string; samples: number[] };
  /** `faster`: baseline ÷ Bridge is at least this. `within`: Bridge ÷ baseline is at most this. `limit`: in `unit`. */
  target: { faster: number } | { within: number } | { limit: number };
  /** Which sample stands for each side. Default: the median. */
  percentile?: number;
};

export function percentile(samples: number[], rank: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor((sorted.length * rank) / 100))];
}

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Times `work` after one run that is not counted. `before` is never counted. */
export async function sample(runs: number, work: (run: number) => unknown, before = (_run: number): unknown => null) {
  const samples: number[] = [];
  for (let run = 0; run <= runs; run++) {
    await before(run);
    samples.push(await timed(() => work(run)));
  }
  return samples.slice(1);
}

const figure = (value: number) => String(Number(value.toPrecision(3)));

export function report({ name, unit = "ms", bridge, baseline, target, percentile: rank = 50 }: Row): boolean {
  const describe = (samples: number[]) => {
    const spread = samples.length > 2 ? ` [${figure(percentile(samples, 10))}–${figure(percentile(samples, 90))}]` : "";
    return `${rank === 50 ? "" : `p${rank} `}${figure(percentile(samples, rank))} ${unit}${spread}`;
  };
  const ours = percentile(bridge, rank);
  const ratio = ours / percentile(baseline?.samples ?? [1], rank);
  const [met, verdict] =
    "faster" in target
      ? [1 / ratio >= target.faster, `${figure(1 / ratio)}× better, target ${target.faster}×`]
      : "within" in target
        ? [ratio <= target.within, `${figure(ratio)}× the baseline, target at most ${target.within}×`]
        : [ours <= target.limit, `target at most ${target.limit} ${unit}`];
  console.log(`${met ? "met   " : "MISSED"} ${name}: ${verdict}`);
  console.log(
    `         Bridge ${describe(bridge)}${baseline ? `; ${baseline.name} ${describe(baseline.samples)}` : ""}`,
  );
  return met;
}
