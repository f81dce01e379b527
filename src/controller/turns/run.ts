import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import { headline } from "../../contract/text.ts";
import type { RunInput } from "../../contract/turns.ts";
import { shellProvider } from "../../providers/catalog.ts";
import type { Placement } from "../../trees/workspace/workspace.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { createSession, placed } from "../sessions/create.ts";
import { resolveSession } from "../sessions/resolve.ts";
import { decodeUploads } from "./attachments.ts";
import { callerFolder, checkPrompt, checkProvider, enqueue, onceStarted, requestOf } from "./send.ts";

function chooseProviders(core: Core, { providers = [], here, worktree, base }: RunInput): string[] {
  const clash = (message: string) => new BridgeError("usage", message, "See `bridge run --help`.");
  if ([here, worktree, base].filter(Boolean).length > 1) throw clash("Give only one of --here, --worktree and --base.");
  if (providers.length > 1 && (here || worktree)) throw clash("Sibling tasks each need a worktree of their own.");
  if (providers.length > 0) return providers;
  const { default_provider } = core.settings();
  if (default_provider !== shellProvider) return [default_provider];
  const hint = "Name an agent as default_provider in config.toml, and pass --provider shell to run a command.";
  throw new BridgeError("bad_settings", "shell cannot be the default provider: it would run prose as a command.", hint);
}

async function existingWorktree(core: Core, reference: string, call: Call): Promise<Placement> {
  const session = await resolveSession(core, reference, call).catch(() => undefined);
  const worktree = session?.worktree ? core.workspace.get(session.worktree) : core.workspace.resolve(reference);
  return { worktree, subfolder: session?.subfolder ?? "", notices: [] };
}

/** Starts a task for each provider: a worktree, a session and its first turn. */
export async function run(core: Core, input: RunInput, call: Call) {
  checkPrompt(input.prompt);
  const files = decodeUploads(input.attachments);
  const providers = chooseProviders(core, input);
  for (const provider of providers) await checkProvider(core, provider, input, call);
  const permissions = input.permissions ?? core.settings().default_permissions;
  const env = await core.environments.of(call);
  const folder = input.worktree ? null : callerFolder(call, input.repo);
  const name = input.name ?? headline(input.prompt);

  const placements: Placement[] = [];
  const queued = [];
  let first: SessionId | undefined;
  for (const provider of providers) {
    const title = providers.length > 1 ? `${provider}: ${name}` : name;
    const task = { title, base: input.base, sameStartAs: placements[0]?.worktree.id };
    const placement = !folder
      ? await existingWorktree(core, input.worktree ?? "", call)
      : input.here
        ? await core.workspace.useFolder({ dir: folder, env })
        : await core.workspace.createTask({ ...task, dir: folder, env, onProgress: progressTo(core, call) });
    placements.push(placement);
    const slug = folder && !input.here ? placement.worktree.slug : undefined;
    const fields = { title, slug, folder: folder ?? placement.worktree.source, siblingOf: first ?? null };
    const turn = core.store.transaction(() => {
      const { id } = createSession(core, { ...fields, ...placed(placement) }, { provider, permissions });
      return enqueue(core, id, requestOf(input, provider), files, call);
    });
    first ??= turn.session;
    queued.push(turn);
  }
  const turns = await Promise.all(queued.map((turn) => onceStarted(core, turn, call)));
  const notices = await Promise.all(placements.flatMap(({ laterNotices = [], notices }) => [laterNotices, notices]));
  return { turns, notices: [...new Set(notices.flat())] };
}
