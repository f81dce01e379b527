import type { coreApi } from "../contract/api.ts";
import { progressTo } from "../controller/core.ts";
import { check, commit, land, sync, trust } from "../controller/files/finish.ts";
import { glance, lastChecks } from "../controller/files/glance.ts";
import { diff, findFiles, restore } from "../controller/files/review.ts";
import { split } from "../controller/files/split.ts";
import {
  archive,
  discard,
  enter,
  getWorktree,
  listWorktrees,
  reclaim,
  reopen,
  sweep,
} from "../controller/files/worktrees.ts";
import { exportSession } from "../controller/history/export.ts";
import { follow, progress } from "../controller/history/follow.ts";
import { forget, planForget } from "../controller/history/forget.ts";
import { fork, rewind } from "../controller/history/fork.ts";
import { importHistory } from "../controller/history/import.ts";
import { attachment, context, log } from "../controller/history/read.ts";
import { search } from "../controller/history/search.ts";
import { trace } from "../controller/history/trace.ts";
import { abilities, install, listProviders, loginCommand } from "../controller/providers.ts";
import { end, stop } from "../controller/sessions/halt.ts";
import { listSessions } from "../controller/sessions/list.ts";
import { set, status } from "../controller/sessions/status.ts";
import { trees } from "../controller/sessions/tree.ts";
import { listQueue, removeQueued, resumeQueue } from "../controller/turns/queue.ts";
import { answer, approve, deny, listApprovals } from "../controller/turns/replies.ts";
import { run } from "../controller/turns/run.ts";
import { compact, send } from "../controller/turns/send.ts";
import { getTurn } from "../controller/turns/view.ts";
import { usage } from "../controller/usage.ts";
import { adoptForPerson, cancelForPerson } from "../controller/workers/adopt.ts";
import { delegateForPerson } from "../controller/workers/delegate.ts";
import { listWorkers } from "../controller/workers/view.ts";
import { daemonChecks } from "./doctor.ts";
import type { Handlers } from "./router.ts";

/** Which operation serves each procedure of the contract. */
export const routes: Handlers<typeof coreApi> = {
  approvals: { list: listApprovals, approve, deny, answer },
  conversation: { log, fork, rewind, context, attachment },
  doctor: { check: daemonChecks },
  events: { follow, progress },
  files: { diff, restore, split, commit, sync, land, check, trust, glance, checks: lastChecks, find: findFiles },
  history: { import: importHistory, search, export: exportSession, trace, planForget, forget },
  providers: { list: listProviders, install, login: loginCommand, abilities },
  queue: { list: listQueue, remove: removeQueued, resume: resumeQueue },
  rules: {
    list: (core) => ({ rules: core.agents.rules.list() }),
    remove: (core, { rule }) => ({ removed: core.agents.rules.remove(rule) }),
  },
  sessions: { list: listSessions, status, set, stop, end, tree: trees },
  snapshots: {
    create: async (core, _, call) => ({ snapshots: [await core.snapshots.create(progressTo(core, call))] }),
    list: async (core, _, call) => ({ snapshots: await core.snapshots.verify(progressTo(core, call)) }),
  },
  turns: { run, send, get: getTurn, compact },
  usage: { list: usage },
  workers: { delegate: delegateForPerson, list: listWorkers, adopt: adoptForPerson, cancel: cancelForPerson },
  worktrees: { list: listWorktrees, get: getWorktree, enter, reclaim, reopen, discard, sweep, archive },
};
