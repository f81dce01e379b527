import type { Approval } from "../contract/agents.ts";
import { toBridgeError } from "../contract/errors.ts";
import type { BridgeEvent } from "../contract/events.ts";
import type { ApprovalId, SessionId } from "../contract/ids.ts";
import type { Cli } from "./cli.ts";
import { dim, red } from "./output.ts";
import { howToAnswer, showApproval } from "./views/approval.ts";

/** Takes a session's approvals in place on a terminal, and otherwise says which command answers each. */
export class Answering {
  readonly #open = new Map<ApprovalId, AbortController>();

  constructor(private readonly cli: Cli) {}

  async notice(event: BridgeEvent, session: SessionId): Promise<void> {
    if (event.type === "approval.changed" && event.state !== "pending") this.#open.get(event.approval)?.abort();
    else if (event.type === "approval.changed" || event.type === "caught.up") await this.#offer(session);
  }

  close(): void {
    for (const question of this.#open.values()) question.abort();
  }

  async #offer(session: SessionId): Promise<void> {
    const { cli } = this;
    for (const approval of (await cli.api.approvals.list({ session })).approvals) {
      if (this.#open.has(approval.id)) continue;
      const question = new AbortController();
      this.#open.set(approval.id, question);
      const show = () => {
        cli.out.finishLine();
        showApproval(cli.err, approval);
      };
      const explain = () => cli.notice(dim(`  Answer with: ${howToAnswer(approval)}`));
      if (!cli.keyboard.isPresent) {
        show();
        explain();
        continue;
      }
      void cli.keyboard.dialogue(async () => {
        if (question.signal.aborted) return;
        show();
        while (!question.signal.aborted && cli.keyboard.isPresent) {
          const isAnswered = await this.#take(approval, question.signal).catch((error) => {
            const { message, hint } = toBridgeError(error);
            cli.notice(red(message), ` ${hint}`);
          });
          if (isAnswered) return;
        }
        if (!question.signal.aborted) explain();
      });
    }
  }

  async #take({ id: approval, kind, questions = [], suggestedRules }: Approval, signal: AbortSignal): Promise<unknown> {
    const { api, keyboard } = this.cli;
    if (kind === "question") {
      const answers: string[] = [];
      for (const [index, { options }] of questions.entries()) {
        const label = questions.length > 1 ? `Answer ${index + 1}` : "Answer";
        const given = await keyboard.ask(
          `${label}${options.length > 0 ? " (a number, or your own words)" : ""}:`,
          signal,
        );
        if (!given) return false;
        answers.push(given);
      }
      return api.approvals.answer({ approval, answers });
    }
    const always = suggestedRules ? `, [a]lways allow ${suggestedRules.map((rule) => `"${rule}"`).join(" and ")}` : "";
    const given = await keyboard.ask(`[y]es, [n]o${always}, or say what to do instead:`, signal);
    if (!given) return false;
    if (/^y(es)?$/i.test(given)) return api.approvals.approve({ approval });
    if (/^a(lways)?$/i.test(given)) return api.approvals.approve({ approval, always: true });
    return api.approvals.deny({ approval, message: /^no?$/i.test(given) ? undefined : given });
  }
}
