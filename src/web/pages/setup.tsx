import { useQuery } from "@tanstack/react-query";
import { api } from "../link/connection.ts";
import { queries } from "../link/queries.ts";
import { Page, Section } from "../shell/page.tsx";
import { visible } from "../text/visible.ts";
import { Button } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { ProviderList } from "./providers.tsx";

export default function Setup() {
  const rules = useQuery(queries.rules.list.queryOptions({ input: {}, select: (answer) => answer.rules }));
  return (
    <Page title="Providers and rules">
      <Section
        title="Providers"
        about="The programs that do the thinking. Tasks started here get your login shell's environment."
      >
        <ProviderList />
      </Section>
      <Section title="Saved rules" about="Commands that start with these words need no approval in their repository.">
        <Loaded query={rules}>
          {(saved) => (
            <ul className="divide-y">
              {saved.length === 0 && <li className="p-3 text-dim">None yet. “Always allow” on a request saves one.</li>}
              {saved.map(({ id, prefix, repository }) => (
                <li key={id} className="flex items-center gap-3 px-3 py-2">
                  <code className="code">{visible(prefix)}</code>
                  <span className="flex-1 truncate text-dim text-xs">{repository}</span>
                  <Button onClick={() => api.rules.remove({ rule: id }).then(() => rules.refetch())}>Remove</Button>
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
