import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const src = join(import.meta.dirname, "../src");

const sharedSqlite = {
  name: "shared-sqlite",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/binding$/ }, ({ importer }) =>
      importer.includes("better-sqlite3") ? { path: `${src}/system/thread-addon.cjs` } : undefined,
    );
  },
};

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
      target: "node26",
      minify: true,
      plugins: [sharedSqlite],
      logLevel: "warning",
    });
    sources[name] = outputFiles[0].text;
  }
  return { BRIDGE_THREADS: JSON.stringify(sources) };
}
