import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { bold, dim } from "../output.ts";

async function openWebUi(cli: Cli): Promise<void> {
  const { url, link, file } = await cli.api.page.link({});
  const { spawn } = await import("node:child_process");
  const browser = cli.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  // There may be no browser, and no way to tell, so the link is always printed too.
  spawn(browser, [pathToFileURL(file).href], { detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
  cli.print({ url, link }, () => {
    const { port } = new URL(url);
    cli.out.line("Bridge is at ", bold(url), ". If no browser opens, this link signs one in, once, within 10 minutes:");
    cli.out.line(`\n  ${link}\n`);
    if (cli.env.SSH_CONNECTION) cli.out.line(dim(`From another machine, first: ssh -L ${port}:127.0.0.1:${port} HOST`));
    cli.out.line(dim("`bridge --help` lists the commands."));
  });
}

export function webCommands(program: Command, cli: Cli): void {
  program
    .command("web")
    .description("open the web UI, as `bridge` alone does")
    .action(() => openWebUi(cli));
}
