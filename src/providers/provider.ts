import type { Request } from "../contract/agents.ts";
import type { Failure, FileEdit, Usage } from "../contract/entries.ts";
import type { Abilities } from "../contract/providers.ts";

export type ToolStart = { call: string; tool: string; title: string; input?: string; paths?: string[] };
export type ToolEnd = {
  call: string;
  status: "completed" | "failed" | "interrupted";
  output: string;
  exitCode?: number;
  edits?: FileEdit[];
};

/** What a provider reports during a turn, the same for all of them. Every tool that starts also ends. */
export type Update =
  | { type: "text"; kind: "assistant.message" | "assistant.thought"; text: string; message?: string }
  | ({ type: "tool.start" } & ToolStart)
  | ({ type: "tool.end" } & ToolEnd)
  | { type: "plan"; steps: { text: string; status: string }[] }
  | { type: "context"; used: number; size: number };

export type Reply = { decision: "allowed" | "denied" | "expired" } | { decision: "answered"; answers: string[] };

export type Block =
  | { type: "text"; text: string }
  | { type: "image"; mimeType: string; data: string }
  | { type: "resource_link"; name: string; uri: string };

export type Prompt = {
  blocks: Block[];
  model: string | null;
  plan: boolean;
  /** Aborting it stops the work. */
  signal: AbortSignal;
  onUpdate(update: Update): void;
  /** `cwd` is where a command would run, if the provider says. `signal` aborts if the request is withdrawn. */
  ask(request: Request, options: { cwd?: string; signal?: AbortSignal }): Promise<Reply>;
};

export type Outcome = {
  state: "completed" | "failed" | "interrupted";
  failure?: Failure;
  usage?: Usage;
  /** Whether the provider's own record now holds this turn, so that it can carry on from it. */
  remembered: boolean;
};

/** One provider session, in a process that is running. */
export type ProviderSession = {
  readonly id: string;
  readonly alive: boolean;
  readonly model: string | null;
  /** The cumulative cost that the provider last reported. */
  readonly costUsd: number;
  abilities(): Promise<Abilities>;
  /** Never rejects: whatever goes wrong is the outcome. */
  prompt(prompt: Prompt): Promise<Outcome>;
  /** Leaves no process behind. */
  close(): Promise<void>;
};

/** A failure whose kind is known, thrown where there is no outcome yet to carry it. */
export class ProviderFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** The abort reason of a prompt that another follows at once, in the same process. */
export const steering = Symbol("steering");

export function isStopped({ signal }: Prompt): boolean {
  return signal.aborted && signal.reason !== steering;
}
