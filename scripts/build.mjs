import { chmodSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import { defineThreads } from "./threads.mjs";

const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// One file per process or thread, with no chunks: dynamic imports stay lazy but never touch the disk,
// so upgrading the package cannot break a running daemon. CommonJS, because Node starts it sooner.
await build({
  entryPoints: {
    bridge: "src/main.ts",
    daemon: "src/daemon/local.ts",
  },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20.19",
  minify: true,
  keepNames: true,
  external: Object.keys(dependencies),
  define: { BRIDGE_VERSION: JSON.stringify(version), BRIDGE_BUILT_AT: String(Date.now()), ...(await defineThreads()) },
  logLevel: "warning",
});
chmodSync("dist/bridge.cjs", 0o755);
