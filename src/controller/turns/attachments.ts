import { isUtf8 } from "node:buffer";
import { accessSync, constants, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Attachment } from "../../contract/entries.ts";
import { BridgeError } from "../../contract/errors.ts";
import type { SessionId } from "../../contract/ids.ts";
import { inMiB, limits } from "../../contract/limits.ts";
import type { Upload } from "../../contract/turns.ts";
import type { Block } from "../../providers/provider.ts";
import { realPathWithin } from "../../system/real-path.ts";
import type { AttachedFile } from "../../trees/conversation/attachments.ts";
import type { WorktreeRecord } from "../../trees/workspace/workspace.ts";
import type { Core } from "../core.ts";

/** Longer text is handed over as a file, for the agent to read as much of as it needs. */
const maxInlineBytes = 128 * 1024;
const maxMentionBytes = 1024 * 1024;

/** The image formats that models take, by their first bytes: a name can be wrong, and the API then refuses. */
const imageSignatures: [string, RegExp][] = [
  ["image/png", /^89504e47/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

function toFile(name: string, content: Buffer): AttachedFile {
  const start = content.toString("hex", 0, 12);
  const image = imageSignatures.find(([, signature]) => signature.test(start))?.[0];
  const isText = isUtf8(content) && !content.includes(0);
  return { name, content, mimeType: image ?? (isText ? "text/plain" : "application/octet-stream") };
}

export function decodeUploads(uploads: Upload[] = []): AttachedFile[] {
  const files = uploads.map(({ name, base64 }) => toFile(name, Buffer.from(base64, "base64")));
  if (files.reduce((sum, file) => sum + file.content.length, 0) <= limits.attachmentBytes) return files;
  const message = `The attachments of one message may hold ${inMiB(limits.attachmentBytes)}.`;
  throw new BridgeError("too_large", message, "Put the file in the worktree and name it in the message.");
}

/** Any word can follow an `@`, so one that the system cannot even look up is no error. */
function mentionablePath(root: string, candidate: string): string | null {
  try {
    const path = realPathWithin(root, candidate);
    if (!path) return null;
    accessSync(join(root, path), constants.R_OK);
    const stats = statSync(join(root, path));
    return stats.isFile() && stats.size <= maxMentionBytes ? path : null;
  } catch {
    return null;
  }
}

/** The files of the worktree that `@path` names. Any other `@word` is only text, and so is a copied secret. */
export function mentionedFiles(prompt: string, worktree: WorktreeRecord, cwd: string): AttachedFile[] {
  const mentions = [...prompt.matchAll(/(?:^|[\s(])@(?:"([^"\n\0]{1,1000})"|([^\s"\0]{1,1000}))/g)];
  const paths = mentions.slice(0, 200).flatMap(([, quoted, bare = ""]) => {
    const spellings = quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)]+$/, "")];
    const candidates = spellings.flatMap((spelling) => [resolve(cwd, spelling), resolve(worktree.path, spelling)]);
    const found = candidates.map((candidate) => mentionablePath(worktree.path, candidate)).find(Boolean);
    return found && !Object.hasOwn(worktree.copies, Buffer.from(found).toString("latin1")) ? [found] : [];
  });
  const unique = [...new Set(paths)].slice(0, limits.attachmentsPerMessage);
  return unique.map((path) => toFile(path, readFileSync(join(worktree.path, path))));
}

export function toBlock(core: Core, session: SessionId, { name, mimeType, sha256 }: Attachment): Block {
  const content = core.conversations.attachments.read(session, sha256);
  if (!content) return { type: "text", text: `(The attachment ${name} is not in the record.)` };
  if (mimeType.startsWith("image/")) return { type: "image", mimeType, data: content.toString("base64") };
  if (mimeType === "text/plain" && content.length <= maxInlineBytes) {
    return { type: "text", text: `<attachment name=${JSON.stringify(name)}>\n${content}\n</attachment>` };
  }
  const folder = core.providers.scratchFolder(session);
  const file = join(
    folder,
    `${sha256.slice(0, 12)}-${basename(name)
      .replace(/[^\w.-]/g, "_")
      .slice(-100)}`,
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, content);
  return { type: "resource_link", name, uri: pathToFileURL(file).href };
}
