import { asyncIteratorObject, type } from "@orpc/contract";
import { z } from "zod";
import type { BridgeEvent } from "./events.ts";
import { Reference } from "./ids.ts";
import { procedure } from "./procedure.ts";

export const Check = z.object({ name: z.string(), ok: z.boolean(), detail: z.string(), hint: z.string().optional() });
export type Check = z.infer<typeof Check>;

/** These two answer even while the history cannot be opened. */
export const daemonApi = {
  status: procedure("Who is answering")
    .input(z.object({}))
    .output(z.object({ pid: z.number(), url: z.string(), version: z.string(), state: z.string(), turns: z.number() })),
  stop: procedure("Interrupt every turn and exit; with `ifIdle`, only if none is running")
    .input(z.object({ ifIdle: z.boolean().optional() }))
    .output(z.object({ stopping: z.boolean() })),
};

export const doctorApi = {
  check: procedure("The checks that need a running daemon")
    .input(z.object({}))
    .output(z.object({ checks: z.array(Check) })),
};

export const FollowInput = z.object({
  /** A cursor. Default: the present. */
  after: z.int().nonnegative().optional(),
  session: Reference.optional(),
  /** False: end once the stored events have been sent. */
  follow: z.boolean().default(true),
});
export type FollowInput = z.infer<typeof FollowInput>;

export const eventsApi = {
  follow: procedure("The outbox after a cursor, then live events, with no gap or repeat")
    .input(FollowInput)
    .output(asyncIteratorObject(type<BridgeEvent>())),
  progress: procedure("Progress lines of the calls that name this request id")
    .input(z.object({ request: z.string().max(100) }))
    .output(asyncIteratorObject(z.string())),
};
