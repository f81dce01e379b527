import { highlight } from "./highlight.ts";

// Answers are matched to questions by their order, so each question gets one.
self.onmessage = ({ data: { code, language } }: MessageEvent<{ code: string; language: string }>) => {
  try {
    postMessage(highlight(code, language));
  } catch {
    postMessage(highlight(code, ""));
  }
};
