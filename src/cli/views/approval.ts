import type { Approval } from "../../contract/agents.ts";
import type { FileEdit } from "../../contract/entries.ts";
import { indented, short } from "../format.ts";
import { bold, dim, green, type Output, red, yellow } from "../output.ts";

const maxEditLines = 40;

/** Shows the lines between the first and the last that differ. */
function showEdit(output: Output, { path, oldText, newText }: FileEdit): void {
  const linesOf = (text: string | null) => (text ? text.replace(/\n$/, "").split("\n") : []);
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  let [start, end] = [0, 0];
  const shared = Math.min(before.length, after.length);
  while (start < shared && before[start] === after[start]) start++;
  while (end < shared - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  output.line(dim(`  ${path}`));
  for (const [lines, sign, colour] of [[before, "-", red] as const, [after, "+", green] as const]) {
    const changed = lines.slice(start, lines.length - end);
    for (const line of changed.slice(0, maxEditLines)) output.line(colour(`  ${sign} ${line}`));
    if (changed.length > maxEditLines) output.line(dim(`  ${sign} … ${changed.length - maxEditLines} more lines`));
  }
}

/** All that the user needs to decide. A command is never shortened. */
export function showApproval(output: Output, approval: Approval & { slug: string }): void {
  const { slug, kind, command, title, detail, edits = [], writes = [], questions = [] } = approval;
  const wants =
    kind === "question" ? "asks" : kind === "plan" ? "has a plan" : command ? "wants to run" : "asks to allow";
  output.line(yellow("? "), bold(slug), ` ${wants}`, dim(` (${short(approval.id)})`));
  if (kind === "permission") output.line(indented(title));
  if (detail) output.line(indented(detail));
  for (const path of writes) if (!edits.some((edit) => edit.path === path)) output.line(dim(`  ${path}`));
  for (const edit of edits) showEdit(output, edit);
  for (const { text, options } of questions) {
    output.line(indented(text));
    for (const [index, option] of options.entries()) output.line(dim(`    ${index + 1}. `), option);
  }
}

export function howToAnswer({ id, kind, questions = [] }: Approval): string {
  if (kind === "question") return `bridge answer ${short(id)} ${questions.map(() => "TEXT").join(" ")}`;
  return `bridge approve ${short(id)}, or bridge deny ${short(id)} [-m REASON]`;
}
