import type { RouterContractClient } from "@orpc/contract";
import { approvalsApi, rulesApi, usageApi } from "./agents.ts";
import { daemonApi, doctorApi, eventsApi } from "./daemon.ts";
import { filesApi, worktreesApi } from "./files.ts";
import { historyApi } from "./history.ts";
import { providersApi } from "./providers.ts";
import { conversationApi, sessionsApi } from "./sessions.ts";
import { snapshotsApi } from "./snapshots.ts";
import { queueApi, turnsApi } from "./turns.ts";
import { webApi } from "./web.ts";
import { workersApi } from "./workers.ts";

/** Every procedure that needs the history. `a.b` is served as `POST /api/a/b`. */
export const coreApi = {
  approvals: approvalsApi,
  conversation: conversationApi,
  doctor: doctorApi,
  events: eventsApi,
  files: filesApi,
  history: historyApi,
  providers: providersApi,
  queue: queueApi,
  rules: rulesApi,
  sessions: sessionsApi,
  snapshots: snapshotsApi,
  turns: turnsApi,
  usage: usageApi,
  workers: workersApi,
  worktrees: worktreesApi,
};

export const api = { ...coreApi, ...webApi, daemon: daemonApi };

export type Api = RouterContractClient<typeof api>;
