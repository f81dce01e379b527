import type { Permissions, Request } from "../../contract/agents.ts";
import { matchesRules } from "./commands.ts";

export type Verdict = { decision: "allowed" | "denied"; by: string } | "ask";

export type PermissionFacts = {
  request: Request;
  permissions: Permissions;
  unattended: boolean;
  /** Not every provider keeps its own hands off the files in plan mode. */
  planning: boolean;
  /** Where each write would really land, relative to the worktree; null for outside it. */
  writes: (string | null)[];
  /** Where the guarded names really lead, since any of them may be a link. */
  guardedPlaces: string[];
  /** The repository's saved prefixes; none if the command would run outside the worktree. */
  prefixes: string[][];
};

/** Writing these changes what runs without asking: git's hooks, Bridge's commands, a provider's own allowances. */
export const guardedNames = new Set([
  ".git",
  ".githooks",
  ".husky",
  "bridge.toml",
  ".worktreeinclude",
  ".claude",
  ".claude.json",
  ".mcp.json",
  ".codex",
  ".agents",
  ".gemini",
  ".opencode",
  "opencode.json",
  "opencode.jsonc",
]);

function isOrdinary(path: string | null, guardedPlaces: string[]): boolean {
  if (path === null) return false;
  // In any letter case, because many filesystems ignore it.
  const folded = `${path.toLowerCase()}/`;
  const isLinkedTo = guardedPlaces.some((place) => folded.startsWith(`${place.toLowerCase()}/`));
  return !isLinkedTo && folded.split("/").every((name) => !guardedNames.has(name));
}

/** Decides a request, or says that only the user can. */
export function judge(facts: PermissionFacts): Verdict {
  const { request, permissions, unattended, planning, writes, guardedPlaces, prefixes } = facts;
  if (request.kind === "permission" && !(planning && request.writes)) {
    if (permissions === "all") return { decision: "allowed", by: "permissions: all" };
    if (request.command !== undefined) {
      if (matchesRules(request.command, prefixes)) return { decision: "allowed", by: "a saved rule" };
    } else if (
      permissions === "edits" &&
      writes.length > 0 &&
      writes.every((path) => isOrdinary(path, guardedPlaces))
    ) {
      return { decision: "allowed", by: "permissions: edits" };
    }
  }
  return unattended ? { decision: "denied", by: "unattended" } : "ask";
}

const ranks: Permissions[] = ["ask", "edits", "all"];

export function lowerPermissions(a: Permissions, b: Permissions): Permissions {
  return ranks.indexOf(a) <= ranks.indexOf(b) ? a : b;
}
