import type { Command } from "commander";
import type { Snapshot } from "../../contract/snapshots.ts";
import { byteSize, duration } from "../../contract/text.ts";
import { examples, wholeNumber } from "../arguments.ts";
import { type Cli, currentFolder } from "../cli.ts";
import { elapsed } from "../format.ts";
import { dim, green, red } from "../output.ts";
import { showWaterfall } from "../views/waterfall.ts";

function showSnapshots(cli: Cli, snapshots: Snapshot[]): void {
  cli.print({ snapshots }, () => {
    if (snapshots.length === 0) cli.notice("There are no snapshots yet. `bridge snapshot create` takes one.");
    cli.out.table(
      snapshots.map(({ file, createdAt, bytes, problem }) => [
        file,
        dim(createdAt ? `${elapsed(createdAt)} ago` : ""),
        byteSize(bytes),
        problem ? red(`bad: ${problem}`) : green("ok"),
      ]),
    );
  });
}

export function snapshotCommands(program: Command, cli: Cli): void {
  const local = () => cli.host.local().snapshots;
  const progress = (text: string) => cli.notice(dim(text));
  const verify = (file?: string) => local().verify(cli.home, { file, cwd: currentFolder() }, progress);

  const snapshot = program
    .command("snapshot")
    .description("take, check and restore copies of the history")
    .addHelpText("after", examples("bridge snapshot list", "bridge snapshot restore"));
  snapshot
    .command("create")
    .description("take a snapshot now")
    .action(async () => showSnapshots(cli, (await cli.withProgress((api) => api.snapshots.create({}))).snapshots));
  snapshot
    .command("list")
    .description("list the snapshots, newest first")
    .action(() => showSnapshots(cli, verify()));
  snapshot
    .command("verify [file]")
    .description("recompute checksums, and exit 1 if any is bad")
    .action((file?: string) => {
      const snapshots = verify(file);
      showSnapshots(cli, snapshots);
      if (snapshots.some(({ ok }) => !ok)) process.exitCode = 1;
    });
  snapshot
    .command("restore [file]")
    .description("replace the history with a snapshot, by default the newest good one")
    .option("--yes", "do not ask")
    .action(async (file: string | undefined, options: { yes?: boolean }) => {
      const { snapshot, goesBackMs } = local().planRestore(cli.home, { file, cwd: currentFolder() }, progress);
      cli.notice(`${snapshot.file} was taken at ${snapshot.createdAt}. The history goes back ${duration(goesBackMs)}.`);
      cli.notice(
        "The daemon is stopped, which interrupts any turn. The present database is kept, and no checkout changes.",
      );
      await cli.confirm("Restore it?", options);
      await cli.daemon.stop();
      const replaced = local().restore(cli.home, snapshot.path, progress);
      cli.print({ snapshots: [snapshot], goesBackMs, replaced }, () => {
        cli.out.line(`Restored ${snapshot.file}.`, replaced ? ` The database that it replaced is in ${replaced}.` : "");
      });
    });

  program
    .command("trace <session>")
    .description("draw where a session's time went")
    .option("--limit <n>", "how many of the newest spans (default: 200)", wholeNumber)
    .action(async (session: string, options: { limit?: number }) => {
      cli.print(await cli.api.history.trace({ session, ...options }), ({ spans, dropped }) => {
        if (spans.length === 0) cli.notice("There are no spans for this session.");
        if (dropped > 0) cli.notice(`Some spans may be missing: ${dropped} were dropped. See \`bridge doctor\`.`);
        showWaterfall(cli.out, spans);
      });
    });
}
