import { onlineManager, QueryClient, type QueryKey, useQuery } from "@tanstack/react-query";
import type { Api } from "../../contract/api.ts";
import { api, connection, pause } from "./connection.ts";
import { problemOf } from "./problem.ts";
import { queries } from "./query-options.ts";

const restMs = 200;

export { queries };

/** What a procedure answers with. */
export type Answer<Area extends keyof Api, Name extends keyof Api[Area]> = Api[Area][Name] extends (
  ...args: never[]
) => Promise<infer Output>
  ? Output
  : never;

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (_, error) => ["daemon", "migrating"].includes(problemOf(error).code ?? ""),
      retryDelay: 500,
      refetchOnReconnect: false,
    },
  },
});

// The daemon is on this machine, so whether the browser has a network says nothing.
onlineManager.setEventListener((setOnline) => connection.subscribe(() => setOnline(connection.get().state === "up")));

const pacing = new Map<string, { again: boolean }>();

/** Runs `read` at a pace that a burst of events can neither flood nor starve. It answers whether to run once more. */
async function paced(name: string, read: () => Promise<boolean>): Promise<void> {
  const running = pacing.get(name);
  if (running) {
    running.again = true;
    return;
  }
  const state = { again: true };
  pacing.set(name, state);
  while (state.again) {
    state.again = false;
    if (await read()) state.again = true;
    await pause(restMs);
  }
  pacing.delete(name);
}

export function refresh(queryKey: QueryKey): Promise<void> {
  return paced(JSON.stringify(queryKey), async () => {
    // An answer that is already on its way may be from before the change.
    const mayBeStale = queryClient.isFetching({ queryKey }) > 0;
    await queryClient.invalidateQueries({ queryKey }, { cancelRefetch: false });
    return mayBeStale;
  });
}

/** Reads one row of the inbox again, which costs the same however many sessions there are. */
export function refreshSummary(session: string): Promise<void> {
  return paced(session, async () => {
    // A session that is gone, or a line that has dropped, brings a new list anyway.
    const fresh = await api.page.summary({ session }).catch(() => undefined);
    queryClient.setQueriesData<Answer<"sessions", "list">>(
      { queryKey: queries.sessions.list.key() },
      (list) => list && { sessions: list.sessions.map((known) => (known.id === fresh?.id ? fresh : known)) },
    );
    return false;
  });
}

export const useSessions = (all = false) =>
  useQuery(queries.sessions.list.queryOptions({ input: { all }, select: (answer) => answer.sessions }));

export const useWaitingCount = () => useSessions().data?.filter(({ group }) => group === "needs_you").length ?? 0;

export const useApprovals = () =>
  useQuery(queries.approvals.list.queryOptions({ input: {}, select: (answer) => answer.approvals })).data ?? [];

export const useProviders = () =>
  useQuery(queries.providers.list.queryOptions({ input: {}, staleTime: 10_000, select: (answer) => answer.providers }));

export const useTrees = (session: string) => useQuery(queries.sessions.tree.queryOptions({ input: { session } }));
