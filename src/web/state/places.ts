import { navigate } from "wouter/use-browser-location";

export const tabs = ["chat", "review", "terminal", "trees", "trace", "compare"] as const;
export type Tab = (typeof tabs)[number];

/** What the address says about a session's page. `entry` is the selected one; `against` is what Review compares with. */
export type View = { tab?: Tab; entry?: string; turn?: string; against?: string };

function withQuery(path: string, fields: Record<string, string | undefined>): string {
  const query = new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => !!field[1]));
  return query.size > 0 ? `${path}?${query}` : path;
}

export function sessionPath(session: string, view: View = {}): string {
  return withQuery(`/s/${session}`, view);
}

export function searchPath(text: string): string {
  return withQuery("/search", { text });
}

export function openSession(session: string, view?: View): void {
  navigate(sessionPath(session, view));
}

/** Changes some of the address's query, without adding to the browser's history. */
export function changeQuery(fields: Record<string, string | undefined>): void {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  navigate(withQuery(location.pathname, { ...current, ...fields }), { replace: true });
}

export function changeView(view: View): void {
  changeQuery(view);
}
