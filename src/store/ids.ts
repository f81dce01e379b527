import { randomBytes } from "node:crypto";
import { BridgeError } from "../contract/errors.ts";

export function newId<Id extends string>(): Id {
  return randomBytes(8).toString("hex") as Id;
}

/** The bounds for `id >= ? AND id < ?`, which matches a prefix through the index and gives no character a meaning. */
export function prefixRange(prefix: string): [string, string] {
  const lower = prefix.toLowerCase();
  return [lower, `${lower}\u{10FFFF}`];
}

/** The one row that `reference` names. `listCommand` is where the user can look ids up. */
export function onlyMatch<Row extends { id: string }>(
  rows: Row[],
  { noun, reference, listCommand }: { noun: string; reference: string; listCommand: string },
): Row {
  const [first, second] = rows;
  if (!first) throw new BridgeError("not_found", `No ${noun} matches "${reference}".`, `See \`${listCommand}\`.`);
  if (second) {
    const ids = rows.map((row) => row.id).join(", ");
    throw new BridgeError("ambiguous", `"${reference}" matches more than one ${noun}: ${ids}.`, "Type more of the id.");
  }
  return first;
}
