import { existsSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const src = fileURLToPath(new URL("../src", import.meta.url));

/**
 * Bundles each src/NAME/thread.ts and returns the `define` that embeds them all as text, where
 * src/system/thread.ts finds them. A thread can then start after the package was upgraded or removed.
 */
export async function defineThreads() {
  const names = readdirSync(src).filter((name) => name !== "system" && existsSync(`${src}/${name}/thread.ts`));
  const sources = {};
  for (const name of names) {
    const { outputFiles } = await build({
      entryPoints: [`${src}/${name}/thread.ts`],
      bundle: true,
      write: false,
      platform: "node",
      format: "cjs",
      target: "node20.19",
      minify: true,
      alias: { bindings: `${src}/system/thread-addon.cjs` },
      logLevel: "warning",
    });
    sources[name] = outputFiles[0].text;
  }
  return { BRIDGE_THREADS: JSON.stringify(sources) };
}
