import { z } from "zod";
import { Reference } from "./ids.ts";
import { procedure } from "./procedure.ts";

export const ProviderState = z.object({
  name: z.string(),
  ready: z.boolean(),
  reason: z.string().nullable(),
  /** Whether `providers install` would make it ready. */
  installable: z.boolean(),
  /** Whether `providers login` works for it. */
  canSignIn: z.boolean(),
  isDefault: z.boolean(),
});
export type ProviderState = z.infer<typeof ProviderState>;

export const Abilities = z.object({
  models: z.array(z.object({ id: z.string(), name: z.string() })),
  commands: z.array(z.object({ name: z.string(), description: z.string() })),
  plan: z.boolean(),
  images: z.boolean(),
});
export type Abilities = z.infer<typeof Abilities>;

const ByName = z.object({ name: z.string() });

export const providersApi = {
  list: procedure("What is usable here, and why not")
    .input(z.object({}))
    .output(z.object({ providers: z.array(ProviderState) })),
  install: procedure("Fetch an adapter into the data directory").input(ByName).output(ProviderState),
  login: procedure("The command that signs in to a provider, to run in a terminal")
    .input(ByName)
    .output(z.object({ command: z.array(z.string()) })),
  abilities: procedure("A provider's models and commands, as it reports them in a session's or the caller's folder")
    .input(ByName.extend({ session: Reference.optional() }))
    .output(Abilities),
};
