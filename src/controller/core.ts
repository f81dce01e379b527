import type { Environment } from "../contract/caller.ts";
import type { SessionId } from "../contract/ids.ts";
import type { Settings } from "../contract/settings.ts";
import { ProviderPool } from "../providers/pool.ts";
import { Snapshots } from "../snapshots/snapshots.ts";
import { BulkWriter } from "../store/bulk-writer.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../system/clock.ts";
import type { Log } from "../system/log.ts";
import { KeyedMutex } from "../system/mutex.ts";
import { Telemetry } from "../telemetry/telemetry.ts";
import { Agents } from "../trees/agent/agents.ts";
import { Conversations } from "../trees/conversation/conversations.ts";
import { Erasure } from "../trees/conversation/erasure.ts";
import { SearchIndex } from "../trees/conversation/search-index.ts";
import { Workspace } from "../trees/workspace/workspace.ts";
import { Environments } from "./sessions/environments.ts";
import { Sessions } from "./sessions/sessions.ts";
import type { ActiveTurn } from "./turns/active-turn.ts";

/** Who is asking. The web UI has neither a folder nor an environment. */
export type Call = { cwd?: string; env?: Environment; request?: string; signal?: AbortSignal };

export type Foundations = { home: string; store: Store; clock: Clock; log: Log; settings: () => Settings; url: string };

/** Everything that an operation may touch. Operations are functions of `(core, input, call)`. */
export type Core = Foundations & {
  workspace: Workspace;
  agents: Agents;
  conversations: Conversations;
  sessions: Sessions;
  environments: Environments;
  providers: ProviderPool;
  telemetry: Telemetry;
  snapshots: Snapshots;
  bulk: BulkWriter;
  search: SearchIndex;
  erasure: Erasure;
  /** The turns that are running in this process. */
  active: Map<SessionId, ActiveTurn>;
  /** Held from taking a stamp until its entry is stored, so that entries keep their order. */
  appending: KeyedMutex<SessionId>;
  /** Aborts when the daemon begins to stop. */
  closing: AbortController;
};

export function createCore(foundations: Foundations): Core {
  const { store } = foundations;
  const bulk = new BulkWriter(store);
  const search = new SearchIndex(store, bulk);
  return {
    ...foundations,
    workspace: new Workspace(foundations),
    agents: new Agents(store),
    conversations: new Conversations(store),
    sessions: new Sessions(store),
    environments: new Environments(),
    providers: new ProviderPool(foundations),
    telemetry: new Telemetry(foundations),
    snapshots: new Snapshots(foundations),
    bulk,
    search,
    erasure: new Erasure(store, bulk, search),
    active: new Map(),
    appending: new KeyedMutex(),
    closing: new AbortController(),
  };
}

/** Sends a line of progress to the caller, and to whoever follows the session. Nothing is stored. */
export function progressTo(core: Core, { request }: Call, session?: SessionId): (text: string) => void {
  return (text) => core.store.outbox.broadcast({ type: "progress", request, session, text });
}
