import { useEffect, useState } from "react";
import type { Entry } from "../../contract/entries.ts";
import type { BridgeEvent, LiveEvent } from "../../contract/events.ts";
import type { EntryId } from "../../contract/ids.ts";
import { api, whileConnected } from "../link/connection.ts";
import { Store } from "../state/store.ts";

const pageEntries = 100;
const maxNotices = 12;
/** Streamed text is drawn at most this often. */
const drawEveryMs = 40;

export type Draft = Pick<Extract<LiveEvent, { type: "text" }>, "kind" | "text">;

export type ThreadState = {
  /** A stretch of one branch, oldest first. */
  entries: Entry[];
  hasOlder: boolean;
  /** The last entry of that branch, and that of the active one. */
  leaf: EntryId | null;
  head: EntryId | null;
  /** Counts the times that `entries` was replaced rather than added to. 0: not read yet. */
  generation: number;
  error?: unknown;
};

/** What is being said now, and is not an entry. */
export type Tail = { draft?: Draft; notices: string[]; progress?: string };

/** One session's conversation: a page of it, kept live from the outbox, with no gap or repeat across reconnects. */
export class Thread {
  readonly state = new Store<ThreadState>({ entries: [], hasOlder: false, leaf: null, head: null, generation: 0 });
  readonly tail = new Store<Tail>({ notices: [] });
  /** Changes whenever the view should go to the end. */
  readonly latestWanted = new Store(0);
  #following = new AbortController();
  #isPaging = false;
  #draft: Draft | undefined;
  #drawing: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly session: string) {}

  /** Shows the newest page, or the one around an entry, and follows on from it. */
  open(around?: string): void {
    this.close();
    this.#following = new AbortController();
    const { signal } = this.#following;
    const { session } = this;
    let cursor: number | undefined;
    void whileConnected(async () => {
      cursor ??= await this.#read(around, signal);
      for await (const event of await api.events.follow({ session, after: cursor }, { signal })) {
        if (signal.aborted) return;
        if ("seq" in event) cursor = event.seq;
        this.#apply(event);
      }
    }, signal);
  }

  close(): void {
    this.#following.abort();
  }

  showLatest(): void {
    const { entries, head } = this.state.get();
    if ((entries.at(-1)?.id ?? null) === head) this.latestWanted.update((times) => times + 1);
    else this.open();
  }

  older(): Promise<void> {
    const { entries, hasOlder } = this.state.get();
    return this.#page(hasOlder && { before: entries[0]?.id }, (page, state) => ({
      entries: [...page.entries, ...state.entries],
      hasOlder: page.more,
    }));
  }

  newer(): Promise<void> {
    const { entries, leaf } = this.state.get();
    const last = entries.at(-1)?.id;
    return this.#page(!!leaf && last !== leaf && { around: last, leaf }, (page, state) => ({
      entries: [...state.entries, ...page.entries.slice(page.entries.findIndex(({ id }) => id === last) + 1)],
    }));
  }

  async #page(
    wanted: false | { before?: string; around?: string; leaf?: string },
    merge: (page: { entries: Entry[]; more: boolean }, state: ThreadState) => Partial<ThreadState>,
  ): Promise<void> {
    if (!wanted || this.#isPaging) return;
    this.#isPaging = true;
    const { generation } = this.state.get();
    // If it fails, the next scroll asks again.
    const page = await api.conversation.log({ session: this.session, limit: pageEntries, ...wanted }).catch(() => null);
    this.#isPaging = false;
    if (page && generation === this.state.get().generation)
      this.state.update((now) => ({ ...now, ...merge(page, now) }));
  }

  async #read(around: string | undefined, signal: AbortSignal): Promise<number> {
    try {
      const input = { session: this.session, limit: pageEntries, around };
      const { entries, more, leaf, head, cursor } = await api.conversation.log(input, { signal });
      this.state.update(({ generation }) => ({ entries, hasOlder: more, leaf, head, generation: generation + 1 }));
      return cursor;
    } catch (error) {
      if (!signal.aborted) this.state.update((state) => ({ ...state, error }));
      throw error;
    }
  }

  #apply(event: BridgeEvent): void {
    switch (event.type) {
      case "entry.appended":
        return event.entry && this.#append(event.entry);
      case "head.moved":
      case "reload":
        return this.open();
      case "session.changed":
        return event.change === "imported" ? this.open() : undefined;
      case "caught.up":
        return this.#setDraft(undefined);
      case "text":
        this.#draft = { kind: event.kind, text: (this.#draft?.text.slice(0, event.offset) ?? "") + event.text };
        this.#drawing ??= setTimeout(() => this.#setDraft(this.#draft), drawEveryMs);
        return;
      case "notice":
      case "turn.unrecorded":
        return this.#notice(event.text);
      case "turn.diverged":
        return this.#notice("The files had changed since the message before. The agent was not told.");
      case "progress":
        return this.tail.update((tail) => ({ ...tail, progress: event.text.trim().split("\n").at(-1) }));
      case "turn.changed":
        return event.state === "queued" ? this.tail.update((tail) => ({ ...tail, notices: [] })) : undefined;
    }
  }

  #append(entry: Entry): void {
    this.state.update((state) => ({
      ...state,
      entries:
        entry.parent === (state.entries.at(-1)?.id ?? null) && entry.parent === state.leaf
          ? [...state.entries, entry]
          : state.entries,
      leaf: entry.parent === state.leaf ? entry.id : state.leaf,
      head: entry.parent === state.head ? entry.id : state.head,
    }));
    if (entry.kind === this.#draft?.kind || entry.kind === "turn.ended") this.#setDraft(undefined);
  }

  #notice(text: string): void {
    this.tail.update((tail) => ({ ...tail, notices: [...new Set([...tail.notices, text])].slice(-maxNotices) }));
  }

  #setDraft(draft: Draft | undefined): void {
    clearTimeout(this.#drawing);
    this.#drawing = undefined;
    this.#draft = draft;
    this.tail.update(({ notices }) => ({ notices, draft }));
  }
}

/** `entry` is brought into the page if it is not there already. */
export function useThread(session: string, entry: string | undefined): Thread {
  const [thread] = useState(() => new Thread(session));
  useEffect(() => {
    const { generation, entries, error } = thread.state.get();
    if (generation === 0 || error || (entry && !entries.some(({ id }) => id === entry))) thread.open(entry);
  }, [thread, entry]);
  useEffect(() => () => thread.close(), [thread]);
  return thread;
}
