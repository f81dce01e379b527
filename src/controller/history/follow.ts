import type { FollowInput } from "../../contract/daemon.ts";
import type { BridgeEvent, DurableEvent } from "../../contract/events.ts";
import type { SessionId } from "../../contract/ids.ts";
import type { Call, Core } from "../core.ts";
import { resolveSession } from "../sessions/resolve.ts";

const pageEvents = 200;
/** A client further behind than this is served from the outbox instead of from memory. */
const maxBuffered = 5000;

/** Buffers what is broadcast from now on. It ends when it overflows, or after its last event once `signal` aborts. */
function subscribe(core: Core, wanted: (event: BridgeEvent) => boolean, signal?: AbortSignal) {
  let buffer: BridgeEvent[] = [];
  let overflowed = false;
  let wake = () => {};
  const onAbort = () => wake();
  const unlisten = core.store.outbox.listen((event) => {
    if (overflowed || !wanted(event)) return;
    overflowed = buffer.push(event) > maxBuffered;
    wake();
  });
  signal?.addEventListener("abort", onAbort);
  return {
    async *[Symbol.asyncIterator]() {
      while (!overflowed && (buffer.length > 0 || !signal?.aborted)) {
        const batch = buffer;
        buffer = [];
        if (batch.length > 0) yield* batch;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    },
    close() {
      unlisten();
      signal?.removeEventListener("abort", onAbort);
    },
  };
}

function hydrate(core: Core, event: DurableEvent): DurableEvent {
  return event.type === "entry.appended" ? { ...event, entry: core.conversations.get(event.entryId) } : event;
}

export async function follow(core: Core, input: FollowInput, call: Call): Promise<AsyncGenerator<BridgeEvent>> {
  const session = input.session ? (await resolveSession(core, input.session, call)).id : undefined;
  return stream(core, { ...input, session, after: input.after ?? core.store.outbox.newest() }, call.signal);
}

async function* stream(
  core: Core,
  { session, after, follow: live }: { session?: SessionId; after: number; follow: boolean },
  signal?: AbortSignal,
): AsyncGenerator<BridgeEvent> {
  const { outbox } = core.store;
  const wanted = (event: BridgeEvent) => !session || event.session === session || event.type === "reload";
  let cursor = after;
  while (!signal?.aborted) {
    if (!outbox.reaches(cursor)) {
      cursor = outbox.newest();
      yield { type: "reload", seq: cursor, at: new Date(core.clock.now()).toISOString() };
    }
    const page = outbox.read(cursor, pageEvents);
    for (const event of page.filter(wanted)) yield hydrate(core, event);
    cursor = page.at(-1)?.seq ?? cursor;
    if (page.length > 0) continue;
    if (!live) return;

    // Nothing was awaited since the empty read, so no event falls between the outbox and the subscription.
    const subscription = subscribe(core, wanted, signal);
    try {
      const streaming = [...core.active.values()].flatMap((turn) => turn.streaming() ?? []).filter(wanted);
      yield { type: "caught.up", cursor };
      yield* streaming;
      for await (const event of subscription) {
        if ("seq" in event) cursor = event.seq;
        yield "seq" in event ? hydrate(core, event) : event;
      }
    } finally {
      subscription.close();
    }
  }
}

/** Starts with an empty line, which tells the client that it is being heard. */
export async function* progress(core: Core, { request }: { request: string }, call: Call): AsyncGenerator<string> {
  const subscription = subscribe(core, (event) => event.type === "progress" && event.request === request, call.signal);
  try {
    yield "";
    for await (const event of subscription) if (event.type === "progress") yield event.text;
  } finally {
    subscription.close();
  }
}

/** Resolves once `isDone` holds, looking again after each event of `session`, or once `signal` aborts. */
export async function until(
  core: Core,
  session: SessionId,
  isDone: (event?: BridgeEvent) => boolean,
  signal?: AbortSignal,
): Promise<void> {
  while (!isDone() && !signal?.aborted) {
    const subscription = subscribe(core, (event) => event.session === session && event.type !== "text", signal);
    try {
      for await (const event of subscription) if (isDone(event)) return;
    } finally {
      subscription.close();
    }
  }
}
