import type { Command } from "commander";
import { headline } from "../../contract/text.ts";
import type { Cli } from "../cli.ts";
import { bold, dim, green, yellow } from "../output.ts";

export function providerCommands(program: Command, cli: Cli): void {
  const { api, out } = cli;
  const providers = program
    .command("providers")
    .description("show which providers are usable here, and why not")
    .action(async () => {
      cli.print(await api.providers.list({}), (result) => {
        for (const { name, ready, reason, isDefault } of result.providers) {
          out.line(
            bold(name.padEnd(10)),
            " ",
            ready ? green("ready") : yellow(reason ?? ""),
            isDefault ? dim(" (default)") : "",
          );
        }
      });
    });

  providers
    .command("install <name>")
    .description("fetch a provider's adapter into the data directory")
    .action(async (name: string) => {
      const state = await cli.withProgress((slow) => slow.providers.install({ name }));
      cli.print(state, ({ reason }) => out.line(`${name} is installed. ${reason ?? "It uses your existing login."}`));
    });

  providers
    .command("login <name>")
    .description("sign in, with the provider's own program")
    .action(async (name: string) => {
      const [command = "", ...args] = (await api.providers.login({ name })).command;
      const { spawnSync } = await import("node:child_process");
      const { status } = spawnSync(command, args, { stdio: [0, cli.json ? 2 : 1, 2] });
      cli.print({ ok: status === 0 }, () => {});
      process.exitCode = status === 0 ? 0 : 1;
    });

  providers
    .command("models <name>")
    .description("list the models that a provider offers")
    .action(async (name: string) => {
      const { models } = await api.providers.abilities({ name });
      cli.print({ models }, () => {
        if (models.length === 0) out.line(`${name} offers no choice of model.`);
        out.table(models.map((model) => [model.id, dim(model.name)]));
      });
    });

  providers
    .command("commands <name>")
    .description("list a provider's /commands, yours and this repository's included")
    .action(async (name: string) => {
      const { commands } = await api.providers.abilities({ name });
      cli.print({ commands }, () => {
        if (commands.length === 0) out.line(`${name} reports no commands.`);
        out.table(commands.map((command) => [`/${command.name}`, dim(headline(command.description))]));
      });
    });
}
