import { z } from "zod";
import { Assignment } from "./workers.ts";

/** The MCP server that Bridge hands each provider. */
export const toolServer = "bridge";

const worker = z.string().max(64).describe("The worker's id.");
const { prompt, provider, model, permissions, scope, title } = Assignment.shape;

/** The descriptions are read by models. Inputs are strict, so that a misspelt `scope` is no silent read-only worker. */
export const tools = {
  delegate: {
    description:
      "Start a worker: another coding agent, with its own conversation and its own copy of your files as they are now. " +
      "Use it for a job that is large and can be done alone, or when the user asks for workers or for another provider. " +
      "Returns at once. When you end your turn, its result wakes you. Its changes reach your files only when you adopt them.",
    input: z.strictObject({
      prompt: prompt.describe("The whole job. The worker sees nothing of your conversation."),
      scope: scope.describe(
        'What it may change, as globs from the top of the repository, such as ["src/api/**"]. ' +
          "Workers with overlapping scopes run one after another. Leave out for a read-only worker.",
      ),
      provider: provider.describe("claude, codex, opencode or gemini. Default: the same as you."),
      model: model.describe("Default: the provider's own."),
      permissions: permissions.describe("At most yours, which is the default."),
      title: title.describe("A few words, shown to the user."),
    }),
  },
  list_workers: { description: "List your workers and their states.", input: z.strictObject({}) },
  wait: {
    description:
      "Wait for the next result from your workers, for a bounded time. For long jobs, end your turn instead.",
    input: z.strictObject({
      worker: worker.optional().describe("Wait only for this worker."),
      // OpenCode gives up on a call after about a minute.
      seconds: z.number().min(0).max(45).default(45),
    }),
  },
  read_result: {
    description: "Read a worker's report, the files that it changed and its diff.",
    input: z.strictObject({ worker }),
  },
  follow_up: {
    description: "Send a worker that has reported more to do. It keeps its conversation, its files and its scope.",
    input: z.strictObject({ worker, prompt }),
  },
  adopt: {
    description:
      "Merge a finished worker's changes into your files, entirely or not at all, and free its scope for other workers.",
    input: z.strictObject({ worker }),
  },
  cancel: {
    description:
      "Stop a worker, or discard its result, and free its scope for other workers. Your files do not change.",
    input: z.strictObject({ worker }),
  },
};

export type ToolName = keyof typeof tools;
export type ToolInput<Name extends ToolName> = z.infer<(typeof tools)[Name]["input"]>;

export const toolNames = Object.keys(tools) as ToolName[];
