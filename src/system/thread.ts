import { createRequire } from "node:module";
import { type ResourceLimits, Worker } from "node:worker_threads";
import { BridgeError } from "../contract/errors.ts";
import type { JobFailure, JobReply, JobRequest, Jobs, Progress } from "./thread-jobs.ts";

/** The bundled text of each src/NAME/thread.ts, filled in by scripts/threads.mjs. */
declare const BRIDGE_THREADS: Record<string, string>;

/** The file from which this process has its SQLite, which may be prebuilt or compiled here. */
function loadSqlite(): string | undefined {
  const requireBeside = createRequire(require.resolve("better-sqlite3"));
  const addon: unknown = requireBeside("./binding.js").getBinding();
  return Object.values(requireBeside.cache).find((loaded) => loaded?.exports === addon)?.filename;
}

const sqliteAddon = loadSqlite();

type Call = { resolve(result: unknown): void; reject(error: Error): void; progress?: Progress };

function toError(failure: JobFailure): Error {
  if ("hint" in failure) return new BridgeError(failure.code, failure.message, failure.hint);
  return Object.assign(new Error(failure.message), { code: failure.code });
}

/** Runs the jobs of src/NAME/thread.ts off the event loop. It starts when called and ends after `idleMs` unused. */
export class Thread<Served extends Jobs> {
  readonly #calls = new Map<number, Call>();
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #lastId = 0;

  constructor(
    private readonly name: string,
    private readonly options: { idleMs: number; resourceLimits?: ResourceLimits },
  ) {}

  call<Job extends keyof Served & string>(
    job: Job,
    input: Parameters<Served[Job]>[0],
    progress?: Progress,
  ): Promise<Awaited<ReturnType<Served[Job]>>> {
    return new Promise((resolve, reject) => {
      clearTimeout(this.#idleTimer);
      this.#worker ??= this.#start();
      const request: JobRequest = { id: ++this.#lastId, job, input };
      this.#worker.postMessage(request);
      this.#worker.ref();
      this.#calls.set(request.id, { resolve: resolve as Call["resolve"], reject, progress });
    });
  }

  /** Stops the thread at once. Calls still running fail; a later call starts a new thread. */
  async end(reason = new Error(`the ${this.name} thread was stopped`)): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    clearTimeout(this.#idleTimer);
    for (const call of this.#calls.values()) call.reject(reason);
    this.#calls.clear();
    await worker?.terminate();
  }

  #start(): Worker {
    const worker = new Worker(BRIDGE_THREADS[this.name] ?? "", {
      eval: true,
      execArgv: [],
      workerData: { sqliteAddon },
      resourceLimits: this.options.resourceLimits,
    });
    const fail = (error: Error) => {
      if (this.#worker === worker) void this.end(error);
    };
    worker.on("message", (reply: JobReply) => this.#receive(reply));
    worker.on("error", fail);
    worker.on("exit", () => fail(new Error(`the ${this.name} thread ended unexpectedly`)));
    return worker;
  }

  #receive(reply: JobReply): void {
    const call = this.#calls.get(reply.id);
    if (!call) return;
    if ("progress" in reply) {
      call.progress?.(reply.progress);
      return;
    }
    this.#calls.delete(reply.id);
    if ("failure" in reply) call.reject(toError(reply.failure));
    else call.resolve(reply.result);
    if (this.#calls.size > 0) return;
    this.#worker?.unref();
    this.#idleTimer = setTimeout(() => void this.end(), this.options.idleMs).unref();
  }
}
