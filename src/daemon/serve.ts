import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { api, coreApi } from "../contract/api.ts";
import { builtAt, version } from "../contract/build.ts";
import { BridgeError, isCorruption, systemCodeOf, toBridgeError } from "../contract/errors.ts";
import type { DaemonAddress } from "../contract/local.ts";
import { webApi } from "../contract/web.ts";
import { type Controller, startController } from "../controller/lifecycle.ts";
import { systemClock as clock } from "../system/clock.ts";
import type { Log } from "../system/log.ts";
import { createHttpServer, type Site } from "./http.ts";
import { type Lock, takeLock } from "./lock.ts";
import { openLog } from "./log.ts";
import { startNotifying } from "./notify.ts";
import { openHistory, unreadableHistory } from "./open-history.ts";
import { Access, writePrivately } from "./page/access.ts";
import { webRoutes } from "./page/routes.ts";
import { Terminals } from "./page/terminals.ts";
import { upgrader } from "./page/upgrade.ts";
import { bind, type Handlers } from "./router.ts";
import { routes } from "./routes.ts";
import { SettingsFile } from "./settings-file.ts";

const defaultPort = 27_434;
/** Covers another process that is only probing the lock, or a daemon that is just exiting. */
const lockWaitMs = 250;
const stopDeadlineMs = 12_000;
/** A broken config.toml must not keep anyone from stopping or answering an agent. */
const needsNoSettings = /^(sessions\.(stop|end)|approvals\.|events\.|turns\.get|terminals\.|mcp)/;
/** Agents can still be stopped, and what can be read can still be saved, before a restore. */
const worksOnCorruptHistory = /^(sessions\.(stop|end)|history\.export|snapshots\.list|events\.|turns\.get)/;

const ownRoutes: Handlers<Pick<typeof api, "daemon">, Daemon> = {
  daemon: {
    status: (daemon) => ({ pid: process.pid, url: daemon.url, version, state: daemon.state, turns: daemon.turns }),
    stop(daemon, { ifIdle }) {
      const stopping = !ifIdle || daemon.isIdle;
      if (stopping) void daemon.stop();
      return { stopping };
    },
  },
};

class Daemon {
  url = "";
  state: "starting" | "migrating" | "ready" | "failed" | "stopping" = "starting";
  readonly #token = randomBytes(32).toString("base64url");
  readonly #server;
  readonly #addressFile: string;
  readonly #terminals = new Terminals();
  readonly #calls = new Set<object>();
  /** Set as soon as the server listens, before any request. */
  #access!: Access;
  #starting: Promise<Controller> | undefined;
  #controller: Controller | undefined;
  #migrationBegun: Promise<void> | undefined;
  /** Set once any part of bridge.db has proved corrupt. */
  #corruption: Promise<BridgeError> | undefined;

  constructor(
    private readonly home: string,
    private readonly lock: Lock,
    private readonly settings: SettingsFile,
    private readonly log: Log,
  ) {
    this.#addressFile = join(home, "daemon.json");
    const router = {
      ...bind(coreApi, routes, {
        log,
        underWay: this.#calls,
        subjectFor: (path) => this.#core(path),
        explain: (error) => this.#explain(error),
      }),
      ...bind(webApi, webRoutes, {
        log,
        subjectFor: async (path) => ({
          core: await this.#core(path),
          access: this.#access,
          terminals: this.#terminals,
        }),
      }),
      ...bind({ daemon: api.daemon }, ownRoutes, { log, subjectFor: () => this }),
    };
    const mcp: Site["mcp"] = async (request, response) =>
      (await import("./mcp.ts")).serveMcp(await this.#core("mcp"), request, response);
    this.#server = createHttpServer({ router, token: this.#token, log, mcp });
    this.#server.on(
      "upgrade",
      upgrader(router, () => this.#access),
    );
  }

  get turns(): number {
    return this.#controller?.core.active.size ?? 0;
  }

  get isIdle(): boolean {
    const isAtWork = this.turns > 0 || this.#calls.size > 0 || this.#terminals.areRunning;
    return !isAtWork && this.state !== "starting" && this.state !== "migrating";
  }

  /** Listens first: nothing before that may grow with the history. */
  async start(): Promise<DaemonAddress> {
    const { port } = this.settings.read();
    await listen(this.#server, port ?? defaultPort).catch((error) => {
      if (systemCodeOf(error) !== "EADDRINUSE") throw error;
      if (port === undefined) return listen(this.#server, 0);
      throw new BridgeError("daemon", `Port ${port} is taken.`, "Change or remove `port` in config.toml.");
    });
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    const address = { pid: process.pid, url: this.url, token: this.#token, version, builtAt };
    this.#access = new Access(this.home, this.url, clock);
    writePrivately(this.#addressFile, JSON.stringify(address));
    this.log.info({ pid: process.pid, url: this.url, version }, "bridge: listening");
    this.#migrationBegun = new Promise((began) => {
      this.#starting = this.#open(() => {
        if (this.state === "starting") this.state = "migrating";
        began();
      });
    });
    this.#starting?.catch((err) => {
      this.state = "failed";
      this.log.error({ err }, "bridge: the history could not be opened");
    });
    return address;
  }

  async stop(): Promise<void> {
    if (this.state === "stopping") return;
    this.state = "stopping";
    const orderly = async () => {
      const controller = await this.#starting?.catch(() => undefined);
      await Promise.all([controller?.close(), this.#terminals.closeAll()]);
      // Clients hear how their turns ended before the line goes dead.
      this.#server.endStreams();
      const closed = once(this.#server.close(), "close");
      await Promise.race([closed, sleep(50)]);
      controller?.core.store.close();
    };
    // Whatever does not finish in time is put right by the next start's recovery.
    await Promise.race([orderly(), sleep(stopDeadlineMs)]).catch((err) =>
      this.log.error({ err }, "bridge: unclean stop"),
    );
    rmSync(this.#addressFile, { force: true });
    this.log.info({}, "bridge: stopped");
    this.lock.release();
    process.exit(0);
  }

  async #open(onMigrating: () => void): Promise<Controller> {
    await setImmediate();
    const foundations = { home: this.home, clock, log: this.log, settings: this.settings.current, url: this.url };
    this.#controller = await startController({ ...foundations, store: await openHistory(foundations, onMigrating) });
    startNotifying(this.#controller.core);
    if (this.state !== "stopping") this.state = "ready";
    return this.#controller;
  }

  async #core(path: string) {
    await Promise.race([this.#starting, this.#migrationBegun]);
    if (this.state === "migrating") {
      throw new BridgeError(
        "migrating",
        "Bridge is upgrading its history, behind a snapshot.",
        "Try again in a moment.",
      );
    }
    const controller = await this.#starting;
    if (!controller || (this.state === "stopping" && path !== "turns.get")) {
      throw new BridgeError("daemon", "The daemon is stopping.", "Try again in a moment.");
    }
    if (!needsNoSettings.test(path)) this.settings.read();
    const isCorrupt = this.#corruption || controller.core.snapshots.failure?.code === "history_unreadable";
    if (isCorrupt && !worksOnCorruptHistory.test(path)) throw await this.#corrupt();
    return controller.core;
  }

  async #explain(error: unknown): Promise<unknown> {
    const wasFoundByExport =
      error === this.#controller?.core.snapshots.failure && toBridgeError(error).code === "history_unreadable";
    return isCorruption(error) || wasFoundByExport ? this.#corrupt() : error;
  }

  #corrupt(): Promise<BridgeError> {
    this.#corruption ??= unreadableHistory({ home: this.home, clock }, "corrupt");
    return this.#corruption;
  }
}

async function listen(server: Server, port: number): Promise<void> {
  await once(server.listen(port, "127.0.0.1"), "listening");
}

/** Makes this process the daemon of `home`. */
export async function serve(home: string): Promise<DaemonAddress> {
  mkdirSync(home, { recursive: true });
  chmodSync(home, 0o700);
  const lock = takeLock(home, lockWaitMs);
  if (!lock) {
    throw new BridgeError("busy", `A daemon is already running for ${home}.`, "Use it, or run `bridge daemon stop`.");
  }
  // Left alone, V8 lets the heap grow to four times what is live, and starting git costs more the bigger the daemon is.
  setFlagsFromString("--heap-growing-percent=30");
  const log = openLog(home);
  const daemon = new Daemon(home, lock, new SettingsFile(home), log);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => void daemon.stop());
  // One session's bug must not take down the nine beside it.
  process.on("unhandledRejection", (err) => log.error({ err }, "bridge: unhandled rejection"));
  process.on("uncaughtExceptionMonitor", (err) => log.error({ err }, "bridge: crashed"));
  return daemon.start();
}
