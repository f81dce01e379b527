import { parentPort } from "node:worker_threads";
import { BridgeError, type ErrorCode, messageOf, systemCodeOf } from "../contract/errors.ts";

export type Progress = (text: string) => void;

/** What a thread can be asked to do. Inputs and results are copied between threads, so they are plain data. */
export type Jobs = Record<string, (input: never, progress: Progress) => unknown>;

export type JobRequest = { id: number; job: string; input: unknown };

export type JobFailure = { message: string; code: ErrorCode; hint: string } | { message: string; code?: string };

export type JobReply = { id: number } & ({ result: unknown } | { progress: string } | { failure: JobFailure });

function describeFailure(error: unknown): JobFailure {
  if (error instanceof BridgeError) return { message: error.message, code: error.code, hint: error.hint };
  return { message: messageOf(error), code: systemCodeOf(error) };
}

/** The thread's side of `Thread`: answers requests with `jobs`. */
export function serveJobs(jobs: Jobs): void {
  const reply = (message: JobReply) => parentPort?.postMessage(message);
  parentPort?.on("message", async ({ id, job, input }: JobRequest) => {
    try {
      reply({ id, result: await jobs[job]?.(input as never, (progress) => reply({ id, progress })) });
    } catch (error) {
      reply({ id, failure: describeFailure(error) });
    }
  });
}
