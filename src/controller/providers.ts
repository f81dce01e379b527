import { BridgeError } from "../contract/errors.ts";
import type { Abilities } from "../contract/providers.ts";
import { catalogEntry, shellProvider } from "../providers/catalog.ts";
import { installProvider } from "../providers/install.ts";
import { locateProvider, providerNames, providerState, type Surroundings } from "../providers/locate.ts";
import { ProviderFailure } from "../providers/provider.ts";
import { shellAbilities } from "../providers/shell.ts";
import { KeyedMutex } from "../system/mutex.ts";
import { type Call, type Core, progressTo } from "./core.ts";
import { resolveSession } from "./sessions/resolve.ts";

const installing = new KeyedMutex<string>();

async function surroundings(core: Core, call: Call): Promise<Surroundings> {
  return { home: core.home, settings: core.settings(), env: await core.environments.of(call) };
}

export async function listProviders(core: Core, _: object, call: Call) {
  const around = await surroundings(core, call);
  return { providers: providerNames(around.settings).map((name) => providerState(name, around)) };
}

export async function install(core: Core, { name }: { name: string }, call: Call) {
  const around = await surroundings(core, call);
  const entry = catalogEntry(name);
  if (entry) progressTo(core, call)(`Fetching ${entry.package}@${entry.version}, which may be a few hundred MB`);
  await installing.run(name, () => installProvider(name, around));
  return providerState(name, around);
}

export async function loginCommand(core: Core, { name }: { name: string }, call: Call) {
  const { login } = locateProvider(name, await surroundings(core, call));
  if (login) return { command: login };
  const hint = name === shellProvider ? "It needs no account." : "Sign in with that program itself.";
  throw new BridgeError("usage", `Bridge has no way to sign in to ${name}.`, hint);
}

/** Asks the session's own process if it has one, and otherwise starts one for the question. */
export async function abilities(core: Core, input: { name: string; session?: string }, call: Call): Promise<Abilities> {
  const session = input.session ? await resolveSession(core, input.session, call) : undefined;
  const running = session && core.providers.running(session.id, input.name);
  if (running) return running.abilities();
  if (input.name === shellProvider) return shellAbilities;
  const env = await core.environments.of(call, session?.id);
  const launch = locateProvider(input.name, { home: core.home, settings: core.settings(), env });
  const worktree = session?.worktree && (await core.workspace.describe(session.worktree));
  const cwd = worktree?.state === "present" ? worktree.path : (call.cwd ?? core.home);
  const provider = await core.providers.open({ launch, cwd, env, signal: core.closing.signal }).catch((error) => {
    if (!(error instanceof ProviderFailure)) throw error;
    const next = error.failure.kind === "auth" ? `providers login ${input.name}` : "doctor";
    throw new BridgeError("failed", error.message, `Run \`bridge ${next}\`.`);
  });
  try {
    return await provider.abilities();
  } finally {
    await provider.close();
  }
}
