import type { Command } from "commander";
import { BridgeError } from "../../contract/errors.ts";
import { headline } from "../../contract/text.ts";
import { examples } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { elapsed, short } from "../format.ts";
import { dim } from "../output.ts";
import { howToAnswer, showApproval } from "../views/approval.ts";

export function approvalCommands(program: Command, cli: Cli): void {
  const { api, out } = cli;
  program
    .command("approvals")
    .description("show everything that waits for you, workers' requests too")
    .action(async () => {
      cli.print(await api.approvals.list({}), ({ approvals }) => {
        if (approvals.length === 0) out.line("Nothing is waiting for you.");
        for (const approval of approvals) {
          showApproval(out, approval);
          out.line(dim(`  Waiting ${elapsed(approval.createdAt)}. ${howToAnswer(approval)}`));
        }
      });
    });

  program
    .command("approve <id>")
    .description("allow a request, or accept a plan")
    .option("--always [prefix]", "also allow commands that start this way, in this repository")
    .addHelpText("after", examples("bridge approve 3fa8", 'bridge approve 3fa8 --always "npm test"'))
    .action(async (approval: string, { always }: { always?: string | true }) => {
      cli.print(await api.approvals.approve({ approval, always }), (result) => {
        out.line(`Allowed: ${headline(result.approval.title)}`);
        for (const rule of result.rules) out.line(`Saved a rule for "${rule.prefix}" in ${rule.repository}.`);
      });
    });

  program
    .command("deny <id>")
    .description("refuse a request or a plan")
    .option("-m, --message <text>", "tell the agent why")
    .action(async (approval: string, { message }: { message?: string }) => {
      cli.print(await api.approvals.deny({ approval, message }), (result) => {
        out.line(`Denied: ${headline(result.approval.title)}`);
      });
    });

  program
    .command("answer <id> <text...>")
    .description("answer an agent's question, by an option's number or in your own words")
    .addHelpText("after", examples("bridge answer 3fa8 2", 'bridge answer 3fa8 "Postgres" "keep the old API"'))
    .action(async (approval: string, answers: string[]) => {
      cli.print(await api.approvals.answer({ approval, answers }), ({ approval: { kind, state } }) => {
        const verdict =
          state === "allowed" ? "The plan is accepted." : "The plan is not accepted; the agent has your words.";
        out.line(kind === "plan" ? verdict : "Answered.");
      });
    });

  const rules = program.command("rules");
  rules
    .description("list the saved rules; `rm ID` removes one")
    .addArgument(rules.createArgument("[action]").choices(["rm"]))
    .argument("[id]")
    .action(async (action?: "rm", rule?: string) => {
      if (action && !rule) throw new BridgeError("usage", "rm needs a rule's id.", "See `bridge rules`.");
      if (rule)
        return cli.print(await api.rules.remove({ rule }), ({ removed }) => out.line(`Removed "${removed.prefix}".`));
      cli.print(await api.rules.list({}), (result) => {
        if (result.rules.length === 0) out.line("No rules. Save one with `bridge approve ID --always`.");
        out.table(result.rules.map(({ id, prefix, repository }) => [dim(short(id)), prefix, dim(repository)]));
      });
    });
}
