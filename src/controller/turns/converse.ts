import type { Usage } from "../../contract/entries.ts";
import { limits } from "../../contract/limits.ts";
import type { Block, Outcome, Prompt, ProviderSession } from "../../providers/provider.ts";
import { steering } from "../../providers/provider.ts";
import { ClippedText } from "../../system/clipped-text.ts";
import type { Core } from "../core.ts";
import type { ActiveTurn } from "./active-turn.ts";
import { ask } from "./approvals.ts";
import type { Composed } from "./compose.ts";
import type { Recorder } from "./recorder.ts";

export type Conversed = Outcome & { summary?: string };

type Party = { core: Core; active: ActiveTurn; recorder: Recorder; provider: ProviderSession };

/** One turn may take several prompts, and pays for them all. */
function withUsageOf(earlier: Outcome | undefined, outcome: Outcome): Outcome {
  if (!earlier?.usage) return outcome;
  const add = (key: Exclude<keyof Usage, "partial">) => {
    const [a, b] = [earlier.usage?.[key] ?? null, outcome.usage?.[key] ?? null];
    return a === null && b === null ? null : (a ?? 0) + (b ?? 0);
  };
  const usage = {
    inputTokens: add("inputTokens"),
    cachedTokens: add("cachedTokens"),
    outputTokens: add("outputTokens"),
    costUsd: add("costUsd"),
    partial: earlier.usage.partial || outcome.usage?.partial || earlier.usage.inputTokens === null || undefined,
  };
  return { ...outcome, usage };
}

/** A prompt that should get only words back: nothing it asks for is allowed, and only its tool calls are recorded. */
async function promptAside({ core, active, recorder, provider }: Party, blocks: Block[]): Promise<Conversed> {
  const reply = new ClippedText(limits.entryTextBytes);
  const outcome = await provider.prompt({
    blocks,
    model: core.agents.get(active.session).model,
    plan: false,
    signal: active.signal,
    onUpdate(update) {
      if (update.type !== "text") recorder.record(update);
      else if (update.kind === "assistant.message") reply.add(update.text);
    },
    ask: async () => ({ decision: "denied" }),
  });
  return { ...outcome, summary: `${reply}`.trim() };
}

export async function summarize(party: Party, { blocks }: Composed): Promise<Conversed> {
  const { summary, ...outcome } = await promptAside(party, blocks);
  if (outcome.state !== "completed") return { ...outcome, remembered: false };
  const failure = { kind: "provider", message: "The provider wrote no summary." } as const;
  // The next turn starts from the summary, which is the point of it, and not from the provider's own long record.
  return { ...outcome, remembered: false, ...(summary ? { summary } : { state: "failed", failure }) };
}

/** Sends the message. ACP's denial carries no reason, so a reason cuts the work short and follows as a prompt. */
export async function converse(party: Party, composed: Composed, isShell: boolean): Promise<Outcome> {
  const { core, active, recorder, provider } = party;
  let outcome: Outcome | undefined;
  if (composed.priming) {
    const { summary: _, ...primed } = await promptAside(party, composed.priming);
    if (primed.state !== "completed") return { ...primed, remembered: false };
    outcome = primed;
  }
  for (let blocks = composed.blocks; ;) {
    const steered = new AbortController();
    const told: Block[] = [];
    active.steer = (text) => {
      told.push({ type: "text", text });
      // After the denial itself has gone out.
      setImmediate(() => steered.abort(steering));
    };
    const { model, plan } = core.agents.get(active.session);
    const signal = AbortSignal.any([active.signal, steered.signal]);
    const prompt: Prompt = {
      ...{ blocks, model, plan, signal },
      onUpdate: recorder.record,
      ask: (request, options) =>
        ask(core, active, request, { ...options, signal: AbortSignal.any([signal, options.signal ?? signal]) }),
    };
    outcome = withUsageOf(outcome, await provider.prompt(prompt));
    active.steer = () => {};
    if (isShell || told.length === 0 || active.signal.aborted || !provider.alive) return outcome;
    blocks = told;
  }
}
