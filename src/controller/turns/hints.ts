import type { Environment } from "../../contract/caller.ts";
import type { Failure } from "../../contract/entries.ts";
import { shellProvider } from "../../providers/catalog.ts";
import { providerNames, providerState } from "../../providers/locate.ts";
import type { Core } from "../core.ts";

type Failed = { slug: string; provider: string; env: Environment };

/** One that is ready here if there is any, else one that `send` will offer to install. */
async function anotherProvider(core: Core, { provider, env }: Failed): Promise<string | undefined> {
  const around = { home: core.home, settings: core.settings(), env };
  const names = providerNames(around.settings).filter((name) => name !== provider && name !== shellProvider);
  const states = await Promise.all(names.map((name) => providerState(name, around)));
  return states.find((state) => state.ready)?.name ?? names[0];
}

async function hintFor(core: Core, kind: Failure["kind"], failed: Failed): Promise<string | undefined> {
  const { slug, provider } = failed;
  switch (kind) {
    case "rate_limit": {
      const other = await anotherProvider(core, failed).catch(() => "PROVIDER");
      return `Carry on with another provider: \`bridge send ${slug} --provider ${other} "continue"\`.`;
    }
    case "auth":
      return `Sign in with \`bridge providers login ${provider}\`, then \`bridge send ${slug} "continue"\`.`;
    case "context":
      return `Run \`bridge compact ${slug}\`, then send again.`;
    case "network":
      return `Check the connection, then \`bridge send ${slug} "continue"\`.`;
    case "provider":
      return `Try again with \`bridge send ${slug} "continue"\`; \`bridge doctor\` checks the provider.`;
    case "command":
      return undefined;
  }
}

/** Adds the next step to a failure that does not name one. */
export async function withHint(core: Core, failure: Failure, failed: Failed): Promise<Failure> {
  return failure.hint ? failure : { ...failure, hint: await hintFor(core, failure.kind, failed) };
}
