import { join } from "node:path";
import { retry } from "../../scripts/demo/storefront.ts";
import { eventually, type Sandbox, steps, writeFiles } from "../../test/support/sandbox.ts";
import { rareWord, writeTranscripts } from "../history/corpus.ts";

/** `transcripts` holds the entries of each imported session, and `changedFiles` is the size of one task's diff. */
type Size = { transcripts: number[]; tasks: number; changedFiles: number };

export const small: Size = { transcripts: [100], tasks: 0, changedFiles: 10 };
export const heavy: Size = { transcripts: [100_000, ...Array(1000).fill(100)], tasks: 8, changedFiles: 1000 };

/** Fills a data directory. `long` is the first imported session, and `task` has a sibling and the diff. */
export async function stage(box: Sandbox, { transcripts, tasks, changedFiles }: Size) {
  await box.json(["daemon", "start"]);
  await eventually(async () => (await box.api("snapshots/list")).snapshots.length > 0);
  const folder = join(box.root, "transcripts");
  writeTranscripts(folder, transcripts);
  await box.api("history/import", { paths: [folder] });
  const [{ session: long }] = (await box.api("history/search", { text: rareWord })).hits;

  for (let made = 0; made < tasks; made++) await box.shell(`echo ${made} > a.txt`);
  const twice = ["--provider", "scripted", "--provider", "scripted"];
  const { turns } = await box.json(["run", ...twice, steps({ write: ["retry.js", retry] }, { say: "Written" })]);
  const [{ session: task, worktree }] = turns;
  const changes = Array.from({ length: changedFiles - 1 }, (_, n) => [
    `src/${n % 30}/file-${n}.js`,
    `// ${n}\n${retry}`,
  ]);
  writeFiles(worktree.path, Object.fromEntries(changes));
  await box.json(["send", task, steps({ say: "Written" })]);
  return { box, long, task, worktree: worktree.path };
}
