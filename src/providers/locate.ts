import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../contract/caller.ts";
import { BridgeError } from "../contract/errors.ts";
import type { ProviderState } from "../contract/providers.ts";
import type { Settings } from "../contract/settings.ts";
import { isExecutable } from "../system/executable.ts";
import { type CatalogEntry, catalog, catalogEntry, type Quirks, shellProvider } from "./catalog.ts";

export type Surroundings = { home: string; settings: Settings; env: Environment };

export type Launch = { name: string; command: string[]; login: string[] | null; env: Environment; quirks: Quirks };

export function providerNames(settings: Settings): string[] {
  return [...new Set([...Object.keys(catalog), ...Object.keys(settings.providers), shellProvider])];
}

export function installFolder(home: string, name: string): string {
  return join(home, "providers", name);
}

/** Relative folders on PATH are left out: they would be looked up in the agent's own worktree. */
export function findOnPath(program: string, env: Environment): string | undefined {
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return (isAbsolute(program) ? [program] : folders.map((folder) => join(folder, program))).find(isExecutable);
}

function findBuiltIn(name: string, entry: CatalogEntry, around: Surroundings): string[] {
  const installed = join(installFolder(around.home, name), "node_modules", entry.entry);
  const found = existsSync(installed) ? installed : findOnPath(entry.program, around.env);
  if (!found) {
    throw new BridgeError("provider_missing", `${name} is not installed.`, `Run \`bridge providers install ${name}\`.`);
  }
  const file = realpathSync(found);
  return /\.[cm]?js$/.test(file) ? [process.execPath, file] : [found];
}

/** How to start a provider here. Throws, with the cause and the next step, if it cannot be. */
export function locateProvider(name: string, around: Surroundings): Launch {
  const { settings } = around;
  if (!providerNames(settings).includes(name)) {
    const hint = `Choose one of: ${providerNames(settings).join(", ")}.`;
    throw new BridgeError("usage", `There is no provider called "${name}".`, hint);
  }
  if (name === shellProvider) return { name, command: [], login: null, env: {}, quirks: {} };
  const entry = catalogEntry(name);
  const own = Object.hasOwn(settings.providers, name) ? settings.providers[name] : undefined;
  const launch = { name, env: { ...entry?.env, ...own?.env }, quirks: entry ?? {} };
  if (entry && !own?.command) {
    const program = findBuiltIn(name, entry, around);
    return { ...launch, command: [...program, ...entry.args], login: [...program, ...entry.loginArgs] };
  }
  const [program = "", ...args] = own?.command ?? [];
  const found = findOnPath(program, { ...around.env, ...launch.env });
  if (found) return { ...launch, command: [found, ...args], login: null };
  throw new BridgeError(
    "refused",
    program ? `${name}'s program, ${program}, was not found.` : `${name} has no command.`,
    `Correct \`command\` under [providers.${name}] in config.toml.`,
  );
}

export function providerState(name: string, around: Surroundings): ProviderState {
  const isDefault = name === around.settings.default_provider;
  try {
    const { login } = locateProvider(name, around);
    return { name, ready: true, reason: null, installable: false, canSignIn: !!login, isDefault };
  } catch (error) {
    if (!(error instanceof BridgeError)) throw error;
    const installable = error.code === "provider_missing";
    return { name, ready: false, reason: `${error.message} ${error.hint}`, installable, canSignIn: false, isDefault };
  }
}
