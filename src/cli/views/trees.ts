import type { Trees } from "../../contract/sessions.ts";
import { count } from "../../contract/text.ts";
import { short } from "../format.ts";
import { bold, dim, green, type Output, type Part } from "../output.ts";

type Node = { id: string; parent: string | null; parts: Part[] };

/** An only child stays in its parent's column where `flat`, so that a long chain does not walk off the screen. */
function draw(output: Output, nodes: Node[], flat = false): void {
  const children = Map.groupBy(nodes, ({ parent }) => parent);
  const below = (parent: string | null, prefix: string) =>
    (children.get(parent) ?? []).map((node, index, { length }) => {
      if (length === 1 && (flat || parent === null)) return { node, lead: prefix, prefix };
      const isLast = index === length - 1;
      return { node, lead: prefix + (isLast ? "└─ " : "├─ "), prefix: prefix + (isLast ? "   " : "│  ") };
    });
  const stack = below(null, "  ").reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    output.line(dim(next.lead), ...next.node.parts);
    stack.push(...below(next.node.id, next.prefix).reverse());
  }
}

export function showTrees(output: Output, { workspace, agents, conversation }: Trees): void {
  output.line(bold("Workspace"));
  const worktrees = workspace.worktrees.map(({ id, parent, branch, state, path }) => ({
    id,
    parent: parent ?? "repository",
    parts: [branch ?? "no branch", dim(` ${state} ${path}`)],
  }));
  draw(output, [{ id: "repository", parent: null, parts: [workspace.repository ?? "no repository"] }, ...worktrees]);

  output.line(bold("Agents"));
  const { orchestrator } = agents;
  const workers = agents.workers.map(({ id, orchestrator: parent, slug, provider, state, scope, holdsLease }) => ({
    id,
    parent,
    parts: [slug, dim(` ${provider}, ${state}, ${holdsLease ? "leases " : ""}${scope.join(" ") || "read-only"}`)],
  }));
  const about = dim(` ${orchestrator.provider}, ${orchestrator.state}`);
  draw(output, [{ id: orchestrator.id, parent: null, parts: [orchestrator.slug, about] }, ...workers]);

  output.line(bold("Conversation"));
  const branches = conversation.branches.map(({ first, last, parent, entries, label, active }) => ({
    id: last,
    parent,
    parts: [
      dim(`${short(first)}..${short(last)} `),
      active ? label : dim(label),
      dim(` (${count(entries, "entry", "entries")}${active ? "" : ", not active"})`),
      last === conversation.leaf ? green(" ← leaf") : "",
    ],
  }));
  draw(output, branches, true);
}
