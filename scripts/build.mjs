import { chmodSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import { buildWeb } from "./build-web.mjs";
import { defineThreads } from "./threads.mjs";

const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** zod re-exports its messages in fifty languages, which would be parsed at every start. */
const englishOnly = {
  name: "english-only",
  setup(bundler) {
    bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

// One file per process or thread, with no chunks: dynamic imports stay lazy but never touch the disk,
// so upgrading the package cannot break a running daemon. CommonJS, because Node starts it sooner.
const { metafile } = await build({
  entryPoints: {
    bridge: "src/main.ts",
    daemon: "src/daemon/local.ts",
  },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node26",
  minify: true,
  keepNames: true,
  external: Object.keys(dependencies),
  define: { BRIDGE_VERSION: JSON.stringify(version), BRIDGE_BUILT_AT: String(Date.now()), ...(await defineThreads()) },
  plugins: [englishOnly],
  metafile: true,
  logLevel: "warning",
});
// One value imported from a file of schemas would triple the time that every command takes.
if (Object.keys(metafile.outputs["dist/bridge.cjs"].inputs).some((path) => path.includes("node_modules/zod/"))) {
  throw new Error("The CLI has come to depend on zod. Import only types from the files that hold schemas.");
}
chmodSync("dist/bridge.cjs", 0o755);
await buildWeb("dist/web.json");
