import { onTestFinished } from "vitest";
import { ModelServer } from "./model-server.ts";
import { useRealProviders } from "./real-providers.ts";
import { Sandbox } from "./sandbox.ts";

export function sandbox(options = {}) {
  const box = new Sandbox(options);
  onTestFinished(() => box.close());
  return box;
}

/** A sandbox in which claude, codex, opencode and gemini are the real programs, talking to a scripted model. */
export async function sandboxWithProviders(options = {}) {
  const model = await ModelServer.start();
  onTestFinished(() => model.close());
  const box = sandbox(options);
  useRealProviders(box, model.url);
  return { box, model };
}
