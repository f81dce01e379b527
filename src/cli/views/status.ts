import type { Status } from "../../contract/sessions.ts";
import type { Divergence } from "../../contract/stamps.ts";
import type { CheckResult } from "../../contract/workspace.ts";
import type { Cli } from "../cli.ts";
import { short } from "../format.ts";
import { bold, dim, green, type Output, type Part, red, yellow } from "../output.ts";

const maxPaths = 20;

export function divergenceLine({ state, reason, headMoved }: Divergence): Part[] {
  if (state === "aligned") return [green("aligned"), ": the files are as the conversation left them"];
  if (state === "unknown") return [yellow("unknown"), `: ${reason}`];
  const details = [headMoved && "HEAD has moved", reason].filter(Boolean).join("; ");
  return [yellow("diverged"), `: the files differ from the conversation${details ? ` (${details})` : ""}`];
}

export function checkLine({ passed, stale, exitCode }: CheckResult): Part[] {
  const outcome = passed ? green("passed") : red(`failed with exit code ${exitCode}`);
  return stale ? [outcome, ", but ", yellow("stale"), ": the files have changed since"] : [outcome];
}

export function showPaths(output: Output, { paths = [] }: Divergence, indent = "  "): void {
  const rows = paths.slice(0, maxPaths).map(({ change, path }) => [dim(change), path]);
  output.table(rows, indent);
  if (paths.length > maxPaths) output.line(indent, dim(`and ${paths.length - maxPaths} more`));
}

export function showStatus({ out }: Cli, status: Status): void {
  const { worktree, context, divergence, failure } = status;
  const row = (label: string, ...parts: Part[]) => out.line(dim(label.padEnd(13)), ...parts);
  out.line(bold(status.slug), dim(` ${short(status.session)}  `), status.title);
  row("state", status.state, status.queued > 0 ? `, ${status.queued} queued` : "");
  if (failure) row("last turn", `failed (${failure.kind}): ${failure.message}`, failure.hint ? ` ${failure.hint}` : "");
  const agent = [status.provider, status.model, `permissions: ${status.permissions}`, status.plan && "plan mode"];
  row("agent", agent.filter(Boolean).join(", "));
  if (context?.size) {
    const share = Math.round((100 * context.used) / context.size);
    row("context", `${context.used.toLocaleString("en")} of ${context.size.toLocaleString("en")} tokens (${share}%)`);
  }
  row("environment", status.environment === "last caller" ? "its last caller's" : "the login shell's");
  if (worktree) row("worktree", worktree.path, worktree.state === "present" ? "" : yellow(` (${worktree.state})`));
  if (worktree) row("branch", worktree.branch ?? "none");
  row(status.at === status.leaf ? "leaf" : "entry", status.at ? short(status.at) : "none");
  if (status.check) row("check", ...checkLine(status.check));
  row("files", ...divergenceLine(divergence));
  showPaths(out, divergence, " ".repeat(13));
}

/** After a fork or a rewind. */
export function showMoved({ out }: Cli, { slug, leaf, divergence }: Status): void {
  out.line(`The conversation is now at ${leaf ? short(leaf) : "its start"}. `, bold("No file was changed."));
  out.line("Files: ", ...divergenceLine(divergence));
  showPaths(out, divergence);
  if (divergence.state !== "diverged" || !leaf) return;
  out.table([
    [dim("To put the files back too:"), `bridge restore ${slug} ${short(leaf)}`],
    [dim("To go on from there in a new task:"), `bridge split ${slug} ${short(leaf)}`],
  ]);
}
