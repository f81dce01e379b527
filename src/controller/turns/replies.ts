import type { Approval, Question, Rule } from "../../contract/agents.ts";
import { BridgeError } from "../../contract/errors.ts";
import { count } from "../../contract/text.ts";
import type { Reply } from "../../providers/provider.ts";
import { matchesRules, prefixWords, suggestPrefixes } from "../../trees/agent/commands.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";
import { alreadyDecided, type Deciding, decide, reconsider } from "./approvals.ts";

export async function listApprovals(core: Core, input: { session?: string }, call: Call) {
  const session = input.session ? await resolveSession(core, input.session, call) : undefined;
  const pending = core.agents.approvals.pending(session?.id);
  return { approvals: pending.map((approval) => ({ ...approval, slug: core.sessions.get(approval.session).slug })) };
}

async function reply(core: Core, approval: Approval, given: Reply, how: Deciding = {}) {
  const active = core.active.get(approval.session);
  if (!active || !(await decide(core, active, approval.id, given, "user", how))) {
    throw alreadyDecided(core.agents.approvals.resolve(approval.id));
  }
  if (given.decision === "denied" && how.reason) {
    active.steer(`The user denied your request (${approval.title}) and says: ${how.reason}`);
  }
  return { approval: { ...approval, state: given.decision } };
}

function prefixesToSave(core: Core, { command, session }: Approval, always: string | true) {
  const refuse = (message: string, hint: string) => new BridgeError("usage", message, hint);
  const once = "Approve it once, without --always.";
  const { worktree, repository } = core.sessions.get(session);
  const path = worktree && core.workspace.get(worktree).repositoryPath;
  if (command === undefined) {
    throw refuse("Only a command can become a rule.", "For edits, use `bridge set SESSION --permissions edits`.");
  }
  if (!repository || !path) throw refuse("Rules belong to a repository, and this session has none.", once);
  const typed = always === true ? undefined : prefixWords(always);
  if (typed === null)
    throw refuse(`"${always}" is not the start of one plain command.`, 'Give words such as "npm test".');
  const prefixes = typed ? [typed] : suggestPrefixes(command);
  if (!prefixes) throw refuse("No rule can cover a redirection, a substitution or a pattern like this one.", once);
  if (!matchesRules(command, [...prefixes, ...core.agents.rules.prefixes(repository)])) {
    throw refuse(`A rule for "${always}" would not allow this command.`, `Give the words that it starts with. ${once}`);
  }
  return prefixes.map((words) => ({ repository: { id: repository, path }, words }));
}

export async function approve(core: Core, input: { approval: string; always?: string | boolean }) {
  const approval = core.agents.approvals.resolve(input.approval);
  if (approval.kind === "question") {
    throw new BridgeError("usage", "That is a question.", `Run \`bridge answer ${approval.id} TEXT\`.`);
  }
  const toSave = input.always ? prefixesToSave(core, approval, input.always) : [];
  let rules: Rule[] = [];
  const alongside = () => {
    rules = toSave.map(({ repository, words }) => core.agents.rules.add(repository, words));
    if (approval.kind === "plan") core.agents.update(approval.session, { plan: false });
  };
  const result = await reply(core, approval, { decision: "allowed" }, { alongside });
  if (rules.length > 0) await reconsider(core);
  return { ...result, rules };
}

export function deny(core: Core, input: { approval: string; message?: string }) {
  return reply(core, core.agents.approvals.resolve(input.approval), { decision: "denied" }, { reason: input.message });
}

/** A number picks the option that was listed with it, unless an option is that very number. */
function spellOut(answer: string, { options, multiple }: Question): string {
  const numbers = multiple ? answer.split(/[\s,]+/) : [answer.trim()];
  const picked = numbers.map((number) => (/^\d+$/.test(number) ? options[Number(number) - 1] : undefined));
  return picked.includes(undefined) || options.includes(answer) ? answer : picked.join(", ");
}

export async function answer(core: Core, input: { approval: string; answers: string[] }) {
  const approval = core.agents.approvals.resolve(input.approval);
  const { id, kind, questions = [] } = approval;
  const whole = input.answers.join(" ");
  if (kind === "permission") {
    throw new BridgeError("usage", "That is no question.", `Run \`bridge approve ${id}\` or \`bridge deny ${id}\`.`);
  }
  if (kind === "plan") {
    const accepts = /^(y|yes|ok|okay|accept|approve|go|go ahead)[.!]?$/i.test(whole.trim());
    return accepts ? approve(core, { approval: id }) : deny(core, { approval: id, message: whole });
  }
  const given = questions.length === 1 ? [whole] : input.answers;
  if (given.length !== questions.length) {
    const message = `The agent asked ${count(questions.length, "question")}, and got ${count(given.length, "answer")}.`;
    throw new BridgeError("usage", message, `Quote one for each: \`bridge answer ${id} "first" "second"\`.`);
  }
  const answers = questions.map((question, index) => spellOut(given[index] ?? "", question));
  return reply(core, approval, { decision: "answered", answers });
}
