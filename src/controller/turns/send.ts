import { isAbsolute, resolve } from "node:path";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import { inMiB, limits } from "../../contract/limits.ts";
import type { Message, SendInput, Turn } from "../../contract/turns.ts";
import { shellProvider } from "../../providers/catalog.ts";
import { locateProvider } from "../../providers/locate.ts";
import type { AttachedFile } from "../../trees/conversation/attachments.ts";
import type { TurnRecord, TurnRequest } from "../../trees/conversation/turns.ts";
import { type Call, type Core, progressTo } from "../core.ts";
import { until } from "../history/follow.ts";
import { resolveSession } from "../sessions/resolve.ts";
import { isInTurn, refuseDuringTurn } from "../sessions/status.ts";
import { isBlockedWorker } from "../workers/queue.ts";
import { decodeUploads } from "./attachments.ts";
import { place } from "./place.ts";
import { viewTurn } from "./view.ts";

/** A folder as the caller means it. */
export function callerFolder(call: Call, folder = "."): string {
  if (call.cwd || isAbsolute(folder)) return resolve(call.cwd ?? "/", folder);
  throw new BridgeError("usage", "No repository was named.", "Give `repo` as an absolute path.");
}

export function checkPrompt(prompt: string): void {
  if (!prompt.trim()) throw new BridgeError("usage", "The message is empty.", "Say what the agent should do.");
  if (Buffer.byteLength(prompt) <= limits.messageBytes) return;
  throw new BridgeError("too_large", `A message may hold ${inMiB(limits.messageBytes)}.`, "Use --attach for the rest.");
}

/** Refuses what the provider could not do, before anything is made. */
export async function checkProvider(core: Core, name: string, message: Partial<Message>, call: Call, id?: SessionId) {
  const env = await core.environments.of(call, id);
  const { quirks } = locateProvider(name, { home: core.home, settings: core.settings(), env });
  const unsupported = (what: string, flag: string) =>
    new BridgeError("usage", `${name} ${what}.`, `Leave out ${flag}, or choose another provider.`);
  if (message.plan && !quirks.planning) throw unsupported("has no plan mode", "--plan");
  if (name !== shellProvider) return;
  if (message.model) throw unsupported("has no model", "--model");
  if (message.attachments?.length) throw unsupported("takes no attachments", "--attach");
}

/** Commits a person's message to the queue. The scheduler takes it from there. */
export function enqueue(core: Core, session: SessionId, request: TurnRequest, files: AttachedFile[], call: Call) {
  const { turns, attachments } = core.conversations;
  if (turns.queued(session).length >= limits.queuedMessages) {
    const hint = `Wait for them, or drop some with \`bridge queue ${session} rm N\`.`;
    throw new BridgeError("too_large", `${limits.queuedMessages} messages are already waiting.`, hint);
  }
  return core.store.transaction(() => {
    const isWorker = core.agents.get(session).parent !== null;
    core.agents.attend(session);
    core.sessions.update(session, { archived: false, personAt: isWorker ? null : core.clock.now() }, "sent");
    const turn = turns.enqueue(session, {
      ...request,
      attachments: files.map((file) => attachments.save(session, file)),
    });
    core.environments.hold(turn.id, call.env);
    return turn;
  });
}

export function requestOf(
  { prompt, model, plan, unattended, timeoutSeconds }: Message,
  provider?: string,
): TurnRequest {
  return { origin: "person", prompt, provider, model, plan, unattended, timeoutSeconds };
}

/** Answers once the message is in the conversation. */
export async function onceStarted(core: Core, queued: TurnRecord, call: Call): Promise<Turn> {
  const current = () => core.conversations.turns.get(queued.id) ?? queued;
  await until(
    core,
    queued.session,
    (event) => {
      if (event?.type === "turn.unrecorded") throw new BridgeError("storage", event.text, "The message is queued.");
      const turn = core.conversations.turns.get(queued.id);
      return turn?.state !== "queued" || turn.held;
    },
    call.signal,
  );
  return viewTurn(core, current());
}

export async function send(core: Core, input: SendInput, call: Call): Promise<Turn> {
  const { id } = await resolveSession(core, input.session, call);
  checkPrompt(input.prompt);
  const files = decodeUploads(input.attachments);
  await checkProvider(core, input.provider ?? core.agents.get(id).provider, input, call, id);
  const env = await core.environments.of(call, id);
  const repo = input.repo === undefined ? undefined : callerFolder(call, input.repo);
  if (!isInTurn(core, id)) await place(core, id, { env, repo, onProgress: progressTo(core, call) });

  const isBehind = (isInTurn(core, id) && !input.now) || isBlockedWorker(core, id);
  const running = core.active.get(id);
  const turn = enqueue(core, id, { ...requestOf(input, input.provider), urgent: input.now }, files, call);
  if (running && input.now) {
    running.yielded = true;
    running.interrupt();
  }
  return isBehind ? viewTurn(core, turn) : onceStarted(core, turn, call);
}

export async function compact(core: Core, input: { session: string; provider?: string }, call: Call): Promise<Turn> {
  const session = await resolveSession(core, input.session, call);
  const { id, slug } = session;
  const provider = input.provider ?? core.agents.get(id).provider;
  if (provider === shellProvider) {
    throw new BridgeError("usage", "shell cannot write a summary.", `Run \`bridge compact ${slug} --provider NAME\`.`);
  }
  if (!core.conversations.head(id))
    throw new BridgeError("refused", "There is nothing to summarize.", "Send a message.");
  await checkProvider(core, provider, {}, call, id);
  await place(core, id, { env: await core.environments.of(call, id), onProgress: progressTo(core, call) });
  refuseDuringTurn(core, session);
  return onceStarted(
    core,
    enqueue(core, id, { origin: "person", prompt: null, compact: true, provider }, [], call),
    call,
  );
}
