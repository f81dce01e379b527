import type { Environment } from "../../contract/caller.ts";
import type { Failure } from "../../contract/entries.ts";
import { shellProvider } from "../../providers/catalog.ts";
import { providerNames, providerState } from "../../providers/locate.ts";
import type { Core } from "../core.ts";

type Failed = { slug: string; provider: string; env: Environment };

/** One that is ready here if there is any, else one that `send` will offer to install. */
function anotherProvider(core: Core, { provider, env }: Failed): string | undefined {
  const around = { home: core.home, settings: core.settings(), env };
  const names = providerNames(around.settings).filter((name) => name !== provider && name !== shellProvider);
  try {
    return names.find((name) => providerState(name, around).ready) ?? names[0];
  } catch {
    // A provider's files may go while they are looked at, and a hint must not keep the turn from ending.
    return "PROVIDER";
  }
}

function hintFor(core: Core, kind: Failure["kind"], failed: Failed): string | undefined {
  const { slug, provider } = failed;
  switch (kind) {
    case "rate_limit": {
      const other = anotherProvider(core, failed);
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
export function withHint(core: Core, failure: Failure, failed: Failed): Failure {
  return failure.hint ? failure : { ...failure, hint: hintFor(core, failure.kind, failed) };
}
