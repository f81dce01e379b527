import { BridgeError } from "../../contract/errors.ts";
import { inMiB, limits } from "../../contract/limits.ts";
import type { Upload } from "../../contract/turns.ts";
import { Store } from "../state/store.ts";

const held = new Map<string, Store<File[]>>();

/** A draft's files last as long as the page. They are too big for the browser's storage. */
export function filesOf(draft: string): Store<File[]> {
  const store = held.get(draft) ?? new Store<File[]>([]);
  held.set(draft, store);
  return store;
}

export function checkFiles(files: File[]): File[] {
  const tooBig = files.find(({ size }) => size > limits.attachmentBytes);
  if (tooBig) {
    throw new BridgeError(
      "too_large",
      `${tooBig.name} is over ${inMiB(limits.attachmentBytes)}.`,
      "Name its path instead.",
    );
  }
  if (files.length <= limits.attachmentsPerMessage) return files;
  throw new BridgeError(
    "too_large",
    `A message may have ${limits.attachmentsPerMessage} attachments.`,
    "Attach fewer.",
  );
}

export function toUpload(file: File): Promise<Upload> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
