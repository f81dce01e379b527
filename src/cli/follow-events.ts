import { setTimeout as sleep } from "node:timers/promises";
import type { BridgeEvent } from "../contract/events.ts";
import type { Cli } from "./cli.ts";
import { dim } from "./output.ts";

const retryMs = 250;

/** Follows the outbox for good, with no gap or repeat across restarts. It never restarts a daemon that was stopped. */
export async function* followEvents(
  cli: Cli,
  input: { session?: string; after?: number },
): AsyncGenerator<BridgeEvent> {
  let events = await cli.api.events.follow(input);
  for (let { after } = input; ;) {
    for await (const event of events) {
      after = "seq" in event ? event.seq : event.type === "caught.up" ? event.cursor : after;
      yield event;
    }
    cli.notice(dim("The daemon has stopped. Waiting for it to come back."));
    for (;;) {
      await sleep(retryMs);
      const next = (await cli.daemon.running()) && (await cli.api.events.follow({ ...input, after }).catch(() => null));
      if (!next) continue;
      events = next;
      break;
    }
  }
}
