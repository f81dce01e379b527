/** Every kind of failure, with the CLI's exit code and the HTTP status that report it. */
export const errorCodes = {
  usage: { exit: 2, status: 400 },
  not_found: { exit: 2, status: 404 },
  ambiguous: { exit: 2, status: 400 },
  bad_settings: { exit: 2, status: 422 },
  too_large: { exit: 3, status: 413 },
  refused: { exit: 3, status: 409 },
  busy: { exit: 3, status: 409 },
  conflict: { exit: 3, status: 409 },
  not_a_repository: { exit: 3, status: 409 },
  provider_missing: { exit: 3, status: 409 },
  needs_confirmation: { exit: 3, status: 409 },
  unauthorized: { exit: 1, status: 401 },
  forbidden: { exit: 1, status: 403 },
  git: { exit: 1, status: 500 },
  storage: { exit: 1, status: 507 },
  history_unreadable: { exit: 1, status: 503 },
  migrating: { exit: 1, status: 503 },
  daemon: { exit: 1, status: 503 },
  failed: { exit: 1, status: 500 },
  internal: { exit: 1, status: 500 },
} as const;

export type ErrorCode = keyof typeof errorCodes;

/** An expected failure. `message` names the cause and `hint` the next step. Exit code 3 promises that nothing changed. */
export class BridgeError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` that Node and SQLite put on their errors, such as ENOENT or SQLITE_FULL. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function isCorruption(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(systemCodeOf(error) ?? "");
}

export function toBridgeError(error: unknown): BridgeError {
  if (error instanceof BridgeError) return error;
  // The CLI and the daemon's code are separate bundles, each with its own copy of the class.
  if (error instanceof Error && "hint" in error) return error as BridgeError;
  const code = systemCodeOf(error) ?? "";
  if (/^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL|SQLITE_IOERR)/.test(code)) {
    return new BridgeError(
      "storage",
      `Could not write to disk: ${messageOf(error)}.`,
      "Free some space and try again.",
    );
  }
  if (isCorruption(error)) {
    return new BridgeError("history_unreadable", "bridge.db is corrupt.", "Run `bridge snapshot restore`.");
  }
  return new BridgeError("internal", messageOf(error), "Run `bridge doctor`; bridge.log has the details.");
}
