import { findTranscripts, type TranscriptFile } from "./find.ts";
import { Transcript } from "./transcript.ts";

let current: Transcript | undefined;

/** Everything that touches other tools' files. The thread reads one at a time. */
export const importJobs = {
  find: findTranscripts,

  open({ file, now }: { file: TranscriptFile; now: number }) {
    current?.close();
    current = new Transcript(file, now);
    return current.about;
  },

  nextBatch(_: null) {
    if (!current) throw new Error("no transcript is open");
    return current.nextBatch();
  },
};
