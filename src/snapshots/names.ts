import { join } from "node:path";

const publishedName = /^(bridge-history-\d{8}T\d{9}Z)\.(db|json)$/;

export function snapshotDirectory(home: string): string {
  return join(home, "history-snapshots");
}

/** A time as it stands in file names: 20270104T153000123Z. */
export function compactTime(time: number): string {
  return new Date(time).toISOString().replace(/[-:.]/g, "");
}

export function stemAt(time: number): string {
  return `bridge-history-${compactTime(time)}`;
}

/** The name without its extension, if it is exactly one that Bridge publishes. */
export function stemOf(name: string): string | undefined {
  return publishedName.exec(name)?.[1];
}

export function pendingName(name: string): string {
  return `.${name}`;
}

export function isPending(name: string): boolean {
  return name.startsWith(".bridge-history-");
}
