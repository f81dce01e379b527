import { execFile } from "node:child_process";
import type { DurableEvent } from "../contract/events.ts";
import type { SessionId } from "../contract/ids.ts";
import { headline } from "../contract/text.ts";
import type { Core } from "../controller/core.ts";
import { sayingsOf } from "../controller/turns/view.ts";
import { findOnPath } from "../providers/locate.ts";

type Notification = {
  event: "waiting" | "finished" | "failed";
  session: SessionId;
  slug: string;
  title: string;
  text: string;
  approval?: string;
  /** Its place in the outbox. */
  seq: number;
};

const consumer = "notify";
const timeoutMs = 10_000;
const pageEvents = 500;

function mayNotify({ type, ...event }: { type: string; state?: string }): boolean {
  return type === "approval.changed"
    ? event.state === "pending"
    : type === "turn.changed" && /^(completed|failed)$/.test(event.state ?? "");
}

function notificationOf(core: Core, event: DurableEvent): Notification | undefined {
  const session = event.session && mayNotify(event) && core.sessions.find(event.session);
  if (!session) return undefined;
  const about = { session: session.id, slug: session.slug, title: session.title, seq: event.seq };
  if (event.type === "approval.changed") {
    return {
      event: "waiting",
      ...about,
      approval: event.approval,
      text: headline(core.agents.approvals.resolve(event.approval).title, 200),
    };
  }
  const turn = event.type === "turn.changed" && core.conversations.turns.get(event.turn);
  // A worker reports to its orchestrator, whose own turn is what the user hears of.
  if (!turn || (core.agents.get(session.id).parent && turn.origin !== "person")) return undefined;
  const [said = ""] = sayingsOf(core, turn);
  return { event: turn.failure ? "failed" : "finished", ...about, text: headline(turn.failure?.message ?? said, 200) };
}

/** The texts are arguments, never part of a script or of markup. */
function desktopCommand({ event, slug, text }: Notification): string[] {
  const heading = `${slug} ${event === "waiting" ? "needs you" : event}`;
  if (process.platform === "darwin") {
    const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
    return ["osascript", ...script.flatMap((line) => ["-e", line]), "--", heading, text];
  }
  const plain = text.replaceAll("\\", "\\\\").replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
  return ["notify-send", "--app-name=Bridge", "--", heading, plain];
}

async function send(core: Core, notification: Notification): Promise<void> {
  const own = core.settings().notify;
  const [name, ...args] = own ?? desktopCommand({ ...notification, text: notification.text.replace(/\p{Cc}/gu, " ") });
  if (!name) return;
  const env = await core.environments.of({}, notification.session);
  const program = findOnPath(name, env);
  const warn = (problem: string) => own && core.log.warn({ program: name, problem }, "bridge: notify failed");
  if (!program) return void warn("not found");
  await new Promise<void>((resolve) => {
    const child = execFile(program, args, { env, timeout: timeoutMs, killSignal: "SIGKILL" }, (error) => {
      if (error) warn(`exit ${error.signal ?? error.code}`);
      resolve();
    });
    child.stdin?.on("error", () => {}).end(`${JSON.stringify(notification)}\n`);
  });
}

/** Tells the user, once each and in order, when a session waits, finishes or fails. */
export function startNotifying(core: Core): void {
  const { outbox } = core.store;
  let cursor = outbox.cursor(consumer);
  let pumping = Promise.resolve();
  const pump = async () => {
    for (let page = outbox.read(cursor, pageEvents); page.length > 0; page = outbox.read(cursor, pageEvents)) {
      for (const event of page) {
        if (core.closing.signal.aborted) return;
        const notification = notificationOf(core, event);
        // The cursor moves first: a crash may cost one notification, but never repeats one.
        if (notification) outbox.advance(consumer, event.seq);
        cursor = event.seq;
        if (notification) await send(core, notification);
      }
    }
  };
  const poke = () => {
    pumping = pumping.then(pump).catch((err) => core.log.warn({ err }, "bridge: notify failed"));
  };
  outbox.listen((event) => mayNotify(event) && poke());
  poke();
}
