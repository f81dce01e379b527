type LogLine = (fields: object, message: string) => void;

/** The part of pino that code below the daemon may use. */
export type Log = { info: LogLine; warn: LogLine; error: LogLine };
