import { enableCompileCache, flushCompileCache } from "node:module";
import { join } from "node:path";
import type { Command } from "commander";
import { daemonEnvironment } from "../../contract/caller.ts";
import type { Check } from "../../contract/daemon.ts";
import { toBridgeError } from "../../contract/errors.ts";
import type { DaemonAddress } from "../../contract/local.ts";
import type { Cli } from "../cli.ts";
import type { StartReport } from "../daemon-link.ts";
import { dim, green, red } from "../output.ts";

function showDaemon(cli: Cli, address: Pick<DaemonAddress, "pid" | "url"> | null): void {
  cli.print({ running: address !== null, pid: address?.pid ?? null, url: address?.url ?? null }, ({ pid, url }) =>
    cli.out.line(address ? `The daemon is running at ${url} (pid ${pid}).` : "The daemon is not running."),
  );
}

async function becomeDaemon(cli: Cli): Promise<void> {
  const report = (message: StartReport) =>
    new Promise((sent) => (process.send ? process.send(message, sent) : sent(null)));
  const kept = daemonEnvironment(process.env);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, kept);
  process.chdir("/");
  try {
    // Parsing the daemon's code is a quarter of its start. Node's default folder for this is one that other users can write.
    enableCompileCache(join(cli.home, "compile-cache"));
    const address = await cli.host.local().serve(cli.home);
    await report({ address });
    flushCompileCache();
    showDaemon(cli, address);
  } catch (error) {
    const { code, message, hint } = toBridgeError(error);
    await report({ error: { code, message, hint } });
    throw error;
  }
}

async function daemonChecks(cli: Cli): Promise<Check[]> {
  if (!(await cli.daemon.running())) return [{ name: "daemon", ok: true, detail: "not running; it starts on demand" }];
  try {
    return (await cli.api.doctor.check({})).checks;
  } catch (error) {
    const { message, hint } = toBridgeError(error);
    return [{ name: "daemon", ok: false, detail: message, hint }];
  }
}

export function daemonCommands(program: Command, cli: Cli): void {
  const daemon = program.command("daemon").description("start, stop or ask after the daemon; any command starts it");
  daemon
    .command("start")
    .description("start the daemon, and return once it answers")
    .option("--foreground", "be the daemon, in this process")
    .action(async ({ foreground }: { foreground?: boolean }) => {
      if (foreground) return becomeDaemon(cli);
      const address = await cli.api.daemon.status({});
      // It listens even when its history cannot be opened, and this is where the user hears of that.
      await cli.api.rules.list({});
      showDaemon(cli, address);
    });
  daemon
    .command("stop")
    .description("interrupt every turn, and return once the daemon has exited")
    .action(async () => {
      await cli.daemon.stop();
      showDaemon(cli, null);
    });
  daemon
    .command("status")
    .description("say whether it is running")
    .action(async () => showDaemon(cli, await cli.daemon.running()));

  program
    .command("doctor")
    .description("check git, Node, providers, databases, snapshots and disk")
    .action(async () => {
      const checks = (await Promise.all([cli.host.local().doctor(cli.home, cli.env), daemonChecks(cli)])).flat();
      const ok = checks.every((check) => check.ok);
      cli.print({ ok, checks }, () => {
        const width = Math.max(...checks.map((check) => check.name.length)) + 2;
        for (const check of checks) {
          const hint = dim(check.hint ? ` ${check.hint}` : "");
          cli.out.line(check.ok ? green("✓ ") : red("✗ "), check.name.padEnd(width), check.detail, hint);
        }
      });
      if (!ok) process.exitCode = 1;
    });
}
