// Times each operation through the interface that users call, on a heavy data directory and on a small one.
import { join } from "node:path";
import { eventually, type Sandbox, steps } from "../../test/support/sandbox.ts";
import { isQuiet } from "../../test/support/trees.ts";
import { percentile, type Row, timed } from "../harness.ts";
import { rareWord, writeTranscripts } from "./corpus.ts";

const runs = 5;
/** A difference below this is not one that a person waits for. */
const floorMs = 15;

export async function addTasks(box: Sandbox, { sessions, worktrees }: { sessions: number; worktrees: number }) {
  box.configure("[retention]\nmax_checkouts = 1000\n[policy]\nmax_delegations = 1000");
  writeTranscripts(join(box.root, "more"), Array(sessions).fill(10));
  await box.api("history/import", { paths: [join(box.root, "more")] });
  for (let made = 0; made < worktrees; made++) await box.shell(`echo ${made} > a.txt`);
}

/** One task's whole life. Each step is `[name, work]`, and runs on what the steps before it left. */
function* day(box: Sandbox, long: string, run: number) {
  const name = `wide-${run}-${Date.now()}`;
  const cli = (line: string, ...rest: string[]) =>
    [line.replaceAll(name, "TASK").replace(long, "LONG"), () => box.json([...line.split(" "), ...rest])] as const;
  const lines = (line: string) => [line.replace(name, "TASK"), () => box.bridge(line.split(" "))] as const;
  let [first, worker] = ["", ""];
  const rest = ["", () => eventually(() => isQuiet(box))] as const;
  yield ["run", async () => (first = (await box.shell(`echo 1 > ${name}`, "--name", name)).leaf)] as const;
  yield cli(`send ${name}`, `echo 2 > ${name}`);
  for (const command of ["status", "log", "tree", "context", "diff", "wait", "queue", "workers", "trace"])
    yield cli(`${command} ${name}`);
  for (const command of ["status", "log", "tree", "context", "rewind"]) yield cli(`${command} ${long}`);
  for (const line of [
    "ls",
    "ls --all",
    "status last",
    "approvals",
    "rules",
    "providers",
    "usage",
    "usage --by session",
  ])
    yield cli(line);
  for (const line of ["worktree list", "worktree sweep --dry-run", `search ${rareWord}`, "snapshot list"])
    yield cli(line);
  for (const line of ["doctor", `export ${name}`, `exec ${name} -- true`]) yield lines(line);
  yield ["fork", () => box.json(["fork", name, first])] as const;
  yield ["restore", () => box.json(["restore", name, first, "--yes"])] as const;
  yield ["split", () => box.json(["split", name, first])] as const;
  const job = ["delegate", name, "echo w > w", "--provider", "shell", "--scope", "w"];
  yield ["delegate", async () => ({ worker } = await box.json(job))] as const;
  yield rest;
  yield ["adopt", () => box.json(["adopt", worker, "--yes"])] as const;
  for (const line of [`set ${name} --title t`, `commit ${name} -m done`, `sync ${name}`, `land ${name} --yes`])
    yield cli(line);
  yield cli(`send ${name} --provider scripted`, "hi");
  const tools = [
    ["list_workers", {}],
    ["wait", {}],
    ["read_result", { worker }],
    ["cancel", { worker }],
  ];
  yield ["four MCP calls", () => box.json(["send", name, steps(...tools.map((tool) => ({ tool })))])] as const;
  for (const line of [
    `stop ${name}`,
    `end ${name}`,
    `worktree reclaim ${name}`,
    `worktree reopen ${name}`,
    `archive ${name}`,
  ])
    yield cli(line);
  yield cli(`forget ${name} --yes`);
}

async function timeDays(box: Sandbox, long: string, into: Map<string, number[]>, run: number) {
  for (const [name, work] of day(box, long, run)) {
    const ms = await timed(work);
    if (name) into.set(name, [...(into.get(name) ?? []), ms]);
  }
}

/** Gives the worst of the operations whose work does not grow with the history, and each of the others. */
export async function* wideRows(
  sides: { box: Sandbox; long: string }[],
  print = (_line: string) => {},
): AsyncGenerator<Row> {
  const [heavy, small] = sides.map(() => new Map<string, number[]>());
  for (let run = 0; run < runs; run++) {
    for (const [index, { box, long }] of sides.entries()) await timeDays(box, long, [heavy, small][index], run);
  }
  const rows = [...heavy].map(([name, bridge]) => ({
    name,
    bridge,
    baseline: { name: "small", samples: small.get(name) },
  }));
  const excess = ({ bridge, baseline }) => (percentile(bridge, 50) - floorMs) / percentile(baseline.samples, 50);
  rows.sort((a, b) => excess(b) - excess(a));
  for (const row of rows)
    print(`${row.name}: ${percentile(row.bridge, 50).toFixed(0)} ${percentile(row.baseline.samples, 50).toFixed(0)}`);
  const grows = /^(ls|usage|worktree (list|sweep)|snapshot list|doctor|forget)/;
  const [worst] = rows.filter(({ name }) => !grows.test(name));
  yield {
    ...worst,
    name: `The worst of ${rows.length} commands on a heavy history (${worst.name})`,
    target: { within: 1.5 },
  };
  for (const { name, bridge } of rows.filter((row) => grows.test(row.name))) {
    yield { name: `bridge ${name} on a heavy history`, bridge, target: { limit: 1000 } };
  }
}
