const MiB = 1024 * 1024;

/** Each is set well above real use. */
export const limits = {
  messageBytes: MiB,
  attachmentBytes: 20 * MiB,
  attachmentsPerMessage: 20,
  requestBytes: 32 * MiB,
  entryTextBytes: MiB,
  providerLineBytes: 64 * MiB,
  queuedMessages: 100,
  connections: 1000,
  terminals: 100,
  pageEntries: 10_000,
} as const;

export function inMiB(bytes: number): string {
  return `${bytes / MiB} MiB`;
}
