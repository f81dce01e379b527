import { createTanstackQueryUtils } from "@orpc/tanstack-query";
import { onlineManager, QueryClient, type QueryKey, useQuery } from "@tanstack/react-query";
import type { Api } from "../../contract/api.ts";
import { api, connection, pause } from "./connection.ts";
import { problemOf } from "./problem.ts";

const restMs = 200;

export const queries = createTanstackQueryUtils(api);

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

const refreshing = new Map<string, { again: boolean }>();

/** Reads again, at a pace that a burst of events can neither flood nor starve. */
export async function refresh(queryKey: QueryKey): Promise<void> {
  const name = JSON.stringify(queryKey);
  const running = refreshing.get(name);
  if (running) {
    running.again = true;
    return;
  }
  const state = { again: true };
  refreshing.set(name, state);
  while (state.again) {
    // An answer that is already on its way may be from before the change.
    state.again = queryClient.isFetching({ queryKey }) > 0;
    await queryClient.invalidateQueries({ queryKey }, { cancelRefetch: false });
    await pause(restMs);
  }
  refreshing.delete(name);
}

export const useSessions = (all = false) =>
  useQuery(queries.sessions.list.queryOptions({ input: { all }, select: (answer) => answer.sessions }));

export const useApprovals = () =>
  useQuery(queries.approvals.list.queryOptions({ input: {}, select: (answer) => answer.approvals })).data ?? [];

export const useProviders = () =>
  useQuery(queries.providers.list.queryOptions({ input: {}, staleTime: 10_000, select: (answer) => answer.providers }));

export const useTrees = (session: string) => useQuery(queries.sessions.tree.queryOptions({ input: { session } }));
