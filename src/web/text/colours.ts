import { Store } from "../state/store.ts";
import type { Token } from "./highlight.ts";
import { recent } from "./recent.ts";

/** Lines of coloured runs, once they are known. */
export type Colours = Store<Token[][] | undefined>;

const maxRemembered = 300;

const remembered = recent<Colours>(maxRemembered);
const unanswered: Colours[] = [];
let worker: Worker | undefined;

/** A grammar takes several frames to compile, so code is coloured on another thread. */
function startWorker(): Worker {
  const started = new Worker(new URL("./thread.ts", import.meta.url), { type: "module" });
  started.onmessage = ({ data }: MessageEvent<Token[][]>) => unanswered.shift()?.set(data);
  return started;
}

/** `language` is a name or a file extension. */
export function coloursOf(code: string, language: string): Colours {
  return remembered.get(`${language} ${code}`, () => {
    const colours: Colours = new Store<Token[][] | undefined>(undefined);
    worker ??= startWorker();
    worker.postMessage({ code, language });
    unanswered.push(colours);
    return colours;
  });
}
