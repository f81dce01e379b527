import { createHash } from "node:crypto";
import type { EntryBody, Usage } from "../contract/entries.ts";
import type { EntryId, SessionId, TurnId } from "../contract/ids.ts";
import type { Fields } from "./fields.ts";

/** One line of a transcript, in terms that every format shares. With no bodies it only links others. */
export type Step = {
  id: string;
  parent: string | null;
  at?: number;
  bodies: EntryBody[];
  /** Set on what the model wrote. Steps with one value are one reply, however the transcript links them. */
  reply?: string;
  /** What the reply had used when this step was written. */
  usage?: Usage;
  model?: string;
  /** The model stopped here, rather than calling a tool. */
  isFinal?: boolean;
  /** The user spoke here, or something woke the agent. */
  startsTurn?: boolean;
  /** `always` for a rewind, which has no bodies; `never` for a subagent's step. */
  movesHead?: "always" | "never";
  /** Where Bridge itself had put the step's one body. */
  exported?: { id: EntryId; turn: TurnId | null };
};

/** What a transcript says of its session as a whole. */
export type About = {
  session: SessionId;
  provider: string;
  /** The provider's own id for the session. Bridge's exports have none. */
  providerSession?: string;
  folder?: string;
  title?: string;
  model?: string;
  /** The file holds a subagent's work, and its session's main transcript is another file. */
  isSubagent?: boolean;
  head?: EntryId | null;
};

export type StoredFile = { sha256: string; content: Uint8Array };

/** What a reader may do with a line. It may also amend `about`. */
export type Sink = { about: About; add(step: Step): void; attach(file: StoredFile): void };

export type Format = {
  /** Answers for the first line that shows the file to be of this format. */
  recognize(record: Fields): About | undefined;
  /** Makes the function that reads one file's lines in order. It answers false for a line that it does not know. */
  reader(sink: Sink): (record: Fields) => boolean;
};

/** The same source always gets the same id, which is what makes importing repeatable. */
export function derivedId<Id extends string>(...parts: string[]): Id {
  return createHash("sha256").update(parts.join("\0")).digest("hex").slice(0, 16) as Id;
}
