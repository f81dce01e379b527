export type Environment = Record<string, string>;

/** Where and with what a CLI call was made. It travels in a header and is never stored or logged. */
export type Caller = {
  cwd: string;
  env: Environment;
  /** Chosen by the client, to pick its own `progress` events out of the stream. */
  request?: string;
};

export const callerHeader = "bridge-caller";

/** All of the environment that the daemon itself has. It keeps nothing else of the terminal that started it. */
export function daemonEnvironment(from: Record<string, string | undefined>): Environment {
  const PATH = "/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin";
  return from.HOME ? { PATH, HOME: from.HOME } : { PATH };
}
