import { statSync } from "node:fs";
import { join } from "node:path";
import { BridgeError } from "../contract/errors.ts";
import { byteSize, count, duration } from "../contract/text.ts";
import type { Core } from "../controller/core.ts";
import { listDirectory } from "../snapshots/listing.ts";
import { snapshotDirectory } from "../snapshots/names.ts";
import { verifyAll } from "../snapshots/verify.ts";
import { inspectHistory } from "./open-history.ts";

type Place = Parameters<typeof inspectHistory>[0];

function sizeOf(home: string, database: string): string {
  const bytes = (name: string) => statSync(join(home, name), { throwIfNoEntry: false })?.size ?? 0;
  return byteSize(bytes(database) + bytes(`${database}-wal`));
}

export async function historyState(place: Place): Promise<string> {
  const format = await inspectHistory(place);
  return format === 0 ? "none yet" : `${sizeOf(place.home, "bridge.db")} in bridge.db, format ${format}`;
}

export function snapshotsState({ home, clock }: Place): string {
  const directory = snapshotDirectory(home);
  const snapshots = verifyAll({ directory, now: clock.now() });
  const [newest] = snapshots;
  const bad = snapshots.find((snapshot) => !snapshot.ok);
  if (bad) {
    const hint =
      "See `bridge snapshot verify`, and delete the bad ones once `bridge snapshot create` has made a good one.";
    throw new BridgeError("failed", `${bad.file} is bad: ${bad.problem}.`, hint);
  }
  if (!newest) return "none yet; the daemon takes one soon after it starts";
  const ageMs = clock.now() - Date.parse(newest.createdAt ?? "");
  const bytes = listDirectory(directory).reduce((sum, file) => sum + file.bytes, 0);
  const age = ageMs < 0 ? "dated in the future" : `${duration(ageMs)} old`;
  return `${snapshots.length} good, ${byteSize(bytes)} in all; the newest is ${age}`;
}

export function exportState({ snapshots }: Core): string {
  if (snapshots.failure) throw snapshots.failure;
  return "every 15 minutes; none has failed since the last good one";
}

export function telemetryState({ home, telemetry }: Core): string {
  const { queued, dropped, failure } = telemetry.health();
  const detail = `${sizeOf(home, "bridge-telemetry.db")}, ${count(dropped, "span")} dropped`;
  if (!failure) return detail;
  throw new BridgeError(
    "storage",
    `Spans cannot be written (${failure.message}): ${queued} waiting, ${detail}.`,
    "Close whatever holds bridge-telemetry.db, or delete it. Your history is not affected.",
  );
}

export function checkoutsState({ workspace }: Core): string {
  const unknown = workspace.unknownCheckouts();
  return unknown.length > 0 ? `not in the history, and left alone: ${unknown.join(", ")}` : "all are in the history";
}
