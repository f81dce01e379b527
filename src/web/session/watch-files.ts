import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import type { Status } from "../../contract/sessions.ts";
import { queries, refresh } from "../link/queries.ts";

const glanceEveryMs = 600;
/** The watcher misses a few kinds of write, which the full scan behind `status` does not. */
const scanEveryMs = 20_000;

export function useStatus(session: string, at?: string) {
  return useQuery(queries.sessions.status.queryOptions({ input: { session, at }, refetchInterval: scanEveryMs }));
}

/** Reads again what depends on the files whenever they change, by whatever hand. */
export function useWatchedFiles(session: string, status?: Status): void {
  const enabled = status?.worktree?.state === "present";
  const { data } = useQuery(
    queries.files.glance.queryOptions({ input: { session }, enabled, refetchInterval: glanceEveryMs, gcTime: 0 }),
  );
  const seen = useRef(data);
  useEffect(() => {
    if (data === seen.current) return;
    seen.current = data;
    const own = { input: { session } };
    for (const key of [queries.sessions.status.key(own), queries.files.diff.key(own), queries.files.checks.key()])
      void refresh(key);
  }, [data, session]);
}
