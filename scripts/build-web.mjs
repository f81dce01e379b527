import { renameSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import tailwind from "@tailwindcss/vite";
import { build } from "vite";

/** Builds the page into one file of `[name, base64 of gzip]` pairs, which the daemon reads whole as it starts. */
export async function buildWeb(file) {
  const { output } = await build({
    configFile: false,
    root: "src/web",
    plugins: [tailwind()],
    logLevel: "error",
    build: { write: false, assetsInlineLimit: 0, modulePreload: { polyfill: false }, reportCompressedSize: false },
  });
  const pack = (content) => gzipSync(content, { level: 9 }).toString("base64");
  writeFileSync(
    `${file}.pending`,
    JSON.stringify(output.map((part) => [part.fileName, pack(part.code ?? part.source)])),
  );
  renameSync(`${file}.pending`, file);
}
