import type { Command } from "commander";
import { patchText } from "../../contract/patch.ts";
import { count } from "../../contract/text.ts";
import type { FileDiff, RestorePlan } from "../../contract/workspace.ts";
import { examples } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { bold, cyan, dim, green, type Output, type Part, red } from "../output.ts";
import { divergenceLine, showPaths } from "../views/status.ts";

const maxListed = 50;

function showPatch(out: Output, file: FileDiff): void {
  let isHeader = true;
  for (const line of patchText([file]).slice(0, -1).split("\n")) {
    if (line.startsWith("@@") || line.startsWith("diff --git ")) isHeader = !line.startsWith("@@");
    const style = isHeader ? bold : { "@": cyan, "+": green, "-": red }[line.charAt(0)];
    out.line(style ? style(line) : line);
  }
}

function statRow({ path, oldPath, change, added, deleted, omitted }: FileDiff): Part[] {
  const counts = added === null ? [dim(omitted ?? "binary")] : [green(`+${added}`), red(`-${deleted}`)];
  return [dim(change), oldPath ? `${oldPath} → ${path}` : path, ...counts];
}

export function showSome(output: Output, rows: Part[][]): void {
  output.table(rows.slice(0, maxListed), "  ");
  if (rows.length > maxListed) output.line(dim(`  and ${rows.length - maxListed} more`));
}

function showPlan(output: Output, { paths, leftAlone }: RestorePlan): void {
  showSome(
    output,
    paths.map(({ action, path }) => [dim(action === "index" ? "index only" : action), path]),
  );
  showSome(
    output,
    leftAlone.map(({ path, reason }) => [dim("leave alone"), path, dim(reason)]),
  );
}

export function fileCommands(program: Command, cli: Cli): void {
  const { api, out } = cli;
  program
    .command("diff <session>")
    .description("show the task's changes against its base, untracked files included")
    .option("--at <entry>", "against the files as they were at that entry")
    .option("--against <session>", "against the files of another task")
    .option("--stat", "only the list of files and their counts")
    .addHelpText("after", examples("bridge diff last --stat", "bridge diff claude-fix --against codex-fix"))
    .action(async (session: string, { stat, ...options }: { at?: string; against?: string; stat?: boolean }) => {
      cli.print(await api.files.diff({ session, ...options, patches: !stat }), ({ files }) => {
        if (files.length === 0) cli.notice("No changes.");
        else if (stat) out.table(files.map(statRow));
        else for (const file of files) showPatch(out, file);
      });
    });

  program
    .command("restore <session> [entry]")
    .description("put the files back as they were at an entry; the conversation and HEAD stay")
    .option("--undo", "take the last restore back")
    .option("--yes", "do not ask")
    .addHelpText("after", examples("bridge restore last 3f9a1c", "bridge restore last --undo"))
    .action(async (session: string, entry: string | undefined, { undo, yes }: { undo?: boolean; yes?: boolean }) => {
      const input = { session, entry, undo };
      if (!yes) {
        const preview = await api.files.restore({ ...input, dryRun: true });
        cli.notice(`This changes ${count(preview.restored.paths.length, "path")} in ${preview.worktree?.path}:`);
        showPlan(cli.err, preview.restored);
        await cli.confirm(undo ? "Undo the restore?" : "Restore them?", {});
        input.session = preview.session;
      }
      cli.print(await api.files.restore(input), ({ restored, slug, divergence }) => {
        const paths = count(restored.paths.length, "path");
        out.line(undo ? `Put ${paths} back.` : `Restored ${paths}. To take that back: bridge restore ${slug} --undo`);
        if (yes) showPlan(out, restored);
        if (restored.savedIn) out.line(`The edits made since the restore are in ${restored.savedIn}`);
        out.line("Files: ", ...divergenceLine(divergence));
        showPaths(out, divergence);
      });
    });

  program
    .command("split <session> <entry>")
    .description("start a new task with the conversation and the files as they were at an entry")
    .option("--name <title>", "the new task's title, and so its slug")
    .action(async (session: string, entry: string, { name }: { name?: string }) => {
      const status = await cli.withProgress((slow) => slow.files.split({ session, entry, name }));
      for (const notice of status.notices) cli.notice(notice);
      cli.print(status, ({ slug, worktree }) => {
        out.line(bold(slug), ` is in ${worktree?.path}`);
        out.line(dim("To go on: "), `bridge send ${slug} PROMPT`);
      });
    });
}
