import type { ListedFile } from "./listing.ts";
import { isPending, stemOf } from "./names.ts";

const newestKept = 4;
const daysKept = 7;
const dayMs = 24 * 60 * 60 * 1000;
const debrisAgeMs = 60 * 60 * 1000;

export const exportIntervalMs = 15 * 60 * 1000;

/** A database and its readable manifest. `bytes` counts both. */
export type Pair = { database: string; manifest: string; createdAt: number; bytes: number };

type RetentionPlan = { keep: Pair[]; remove: Pair[]; debris: string[] };

/** Newest first. Future-dated ones go last, so that a wrong clock cannot push real snapshots out. */
export function byRank(now: number): (a: { createdAt: number }, b: { createdAt: number }) => number {
  return (a, b) => Number(a.createdAt > now) - Number(b.createdAt > now) || b.createdAt - a.createdAt;
}

export function rankedPairs(listing: ListedFile[], now: number): Pair[] {
  const regular = new Map(listing.filter((file) => file.isRegular).map((file) => [file.name, file]));
  const pairs: Pair[] = [];
  for (const { name, manifest, bytes } of regular.values()) {
    const database = manifest && regular.get(manifest.file);
    if (!database) continue;
    const createdAt = Date.parse(manifest.createdAt);
    pairs.push({ database: database.name, manifest: name, createdAt, bytes: bytes + database.bytes });
  }
  return pairs.sort((a, b) => byRank(now)(a, b) || (a.database < b.database ? 1 : -1));
}

export function hasRecentSnapshot(listing: ListedFile[], now: number): boolean {
  return rankedPairs(listing, now).some(({ createdAt }) => createdAt <= now && now - createdAt < exportIntervalMs);
}

function chooseByAge(ranked: Pair[]): Pair[] {
  const dayOf = (pair: Pair) => Math.floor(pair.createdAt / dayMs);
  const newest = ranked.slice(0, newestKept);
  const coveredDays = new Set(newest.map(dayOf));
  const daily: Pair[] = [];
  for (const pair of ranked) {
    if (daily.length === daysKept || coveredDays.has(dayOf(pair))) continue;
    coveredDays.add(dayOf(pair));
    daily.push(pair);
  }
  return [...newest, ...daily];
}

function fitUnder(maxBytes: number, chosen: Pair[]): Pair[] {
  let totalBytes = 0;
  const firstOver = chosen.findIndex((pair) => {
    totalBytes += pair.bytes;
    return totalBytes > maxBytes;
  });
  return firstOver === -1 ? chosen : chosen.slice(0, Math.max(1, firstOver));
}

function findDebris(listing: ListedFile[], now: number): string[] {
  const names = new Set(listing.map((file) => file.name));
  const isOrphan = (name: string) => name === `${stemOf(name)}.db` && !names.has(`${stemOf(name)}.json`);
  return listing
    .filter((file) => file.isRegular && now - file.modifiedAt > debrisAgeMs)
    .map((file) => file.name)
    .filter((name) => isPending(name) || isOrphan(name));
}

/** Decides what goes. A file that the plan does not name is not provably Bridge's, and is left alone. */
export function planRetention(listing: ListedFile[], now: number, maxBytes: number): RetentionPlan {
  const ranked = rankedPairs(listing, now);
  const keep = fitUnder(maxBytes, chooseByAge(ranked));
  return { keep, remove: ranked.filter((pair) => !keep.includes(pair)), debris: findDebris(listing, now) };
}
