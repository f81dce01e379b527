import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { claudeLines as c, jsonl } from "../../test/support/transcripts.ts";

const vocabulary = 50_000;
/** A prompt, a tool call, its result, an answer, and the `turn.ended` that import adds. */
const entriesPerTurn = 5;

/** The word of this rank. Rank 0 is in nearly every entry. */
export function word(rank: number): string {
  return `w${((rank + 1) * 7919).toString(36)}`;
}

export const rareWord = "quokka";

/** Seeded words whose frequencies fall off with rank, as those of real text do. */
function prose(seed: number) {
  const words = Array.from({ length: vocabulary }, (_, rank) => word(rank));
  let state = seed + 1;
  return (length: number) =>
    Array.from({ length }, () => {
      state = (state * 48_271) % 2_147_483_647;
      return words[Math.floor(vocabulary ** (state / 2_147_483_647)) - 1];
    }).join(" ");
}

/** Writes a Claude Code transcript for each of `sizes`, in entries, at a little over 1 KB an entry. Answers their bytes. */
export function writeTranscripts(folder: string, sizes: number[]): number {
  mkdirSync(folder, { recursive: true });
  const text = prose(sizes.length);
  let bytes = 0;
  for (const [index, entries] of sizes.entries()) {
    for (let turn = 0; turn < entries / entriesPerTurn; turn++) {
      const id = (step: number) => `${turn + Math.floor(step / 4)}-${(step + 4) % 4}`;
      const records = [
        c.user(id(0), turn > 0 ? id(-1) : null, index + turn === 0 ? `${rareWord} ${text(30)}` : text(30)),
        c.call(id(1), id(0), `tool-${turn}`, `reply-${turn}`),
        c.result(id(2), id(1), `tool-${turn}`, text(480)),
        c.say(id(3), id(2), text(100)),
      ];
      const lines = jsonl(records.slice(0, entries).map((record) => ({ ...record, sessionId: `${folder}-${index}` })));
      appendFileSync(join(folder, `${index}.jsonl`), lines);
      bytes += lines.length;
    }
  }
  return bytes;
}
