import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { queries } from "../link/queries.ts";

export type Suggestion = { text: string; detail?: string };

const maxShown = 8;

/** Asking may start the provider, so it is done only when the user wants its models or commands. */
export function useAbilities(name: string | undefined, session: string | undefined, enabled = true) {
  const input = { name: name ?? "", session };
  return useQuery(queries.providers.abilities.queryOptions({ input, enabled: enabled && !!name, staleTime: 300_000 }));
}

/** What the word before the caret could become: a file after `@`, or a command after a leading `/`. */
export function useSuggestions(
  beforeCaret: string,
  { provider, session, repo }: Record<"provider" | "session" | "repo", string | undefined>,
) {
  const mention = /(?:^|\s)(@\S{0,300})$/.exec(beforeCaret.slice(-400))?.[1];
  const command = provider === "shell" ? undefined : /^\/[\w:-]*$/.exec(beforeCaret)?.[0];
  const search = { query: mention?.slice(1) ?? "", limit: maxShown };
  const options = { enabled: !!mention && !!(session ?? repo), placeholderData: keepPreviousData };
  const files = useQuery(
    session
      ? queries.files.find.queryOptions({ input: { session, ...search }, ...options })
      : queries.page.files.queryOptions({ input: { repo: repo ?? "", ...search }, ...options }),
  );
  const abilities = useAbilities(provider, session, !!command);
  const commands = (abilities.data?.commands ?? []).map(({ name, description }) => ({
    text: `/${name}`,
    detail: description,
  }));
  const suggestions: Suggestion[] = mention
    ? (files.data?.paths ?? []).map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}` }))
    : commands.filter(({ text }) => command && text.toLowerCase().includes(command.slice(1).toLowerCase()));
  return { word: mention ?? command ?? "", suggestions: suggestions.slice(0, maxShown) };
}
