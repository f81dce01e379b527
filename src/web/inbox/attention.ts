import { useEffect, useRef } from "react";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionSummary } from "../../contract/sessions.ts";
import { useSessions, useWaitingCount } from "../link/queries.ts";
import { pageTitle } from "../shell/page.tsx";
import { openSession } from "../state/places.ts";
import { wantsNotifications } from "../state/preferences.ts";
import { useStore } from "../state/store.ts";

export async function toggleNotifications(): Promise<void> {
  if (!wantsNotifications.get() && (await Notification.requestPermission()) !== "granted") {
    throw new BridgeError(
      "refused",
      "The browser does not let this page notify you.",
      "Allow it in the site's settings.",
    );
  }
  wantsNotifications.update((wants) => !wants);
}

function newsOf(session: SessionSummary, before?: SessionSummary): string | undefined {
  const isNewNeed =
    session.group === "needs_you" && (before?.group !== "needs_you" || before.action !== session.action);
  if (isNewNeed) return `${session.state === "waiting" ? "Waiting for you" : "Failed"}: ${session.action}`;
  if (before?.state === "running" && session.state === "idle" && !session.parent) return "Finished";
  return undefined;
}

function notify({ id, title, since }: SessionSummary, body: string): void {
  // The tag makes one notification of those that several tabs send.
  new Notification(title, { body, tag: `${id} ${since}` }).onclick = () => {
    focus();
    openSession(id);
  };
}

/** Counts what waits in the tab's title, and tells a user who is elsewhere. */
export function useAttention(): void {
  const sessions = useSessions().data;
  const title = useStore(pageTitle);
  const waiting = useWaitingCount();
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title ? `${title} · ` : ""}Bridge`;
  }, [waiting, title]);

  const previous = useRef<Map<string, SessionSummary>>(undefined);
  useEffect(() => {
    if (!sessions) return;
    const before = previous.current;
    previous.current = new Map(sessions.map((session) => [session.id, session]));
    if (!before || !wantsNotifications.get() || document.hasFocus()) return;
    for (const session of sessions) {
      const news = newsOf(session, before.get(session.id));
      if (news) notify(session, news);
    }
  }, [sessions]);
}
