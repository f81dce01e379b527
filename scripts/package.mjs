// npm's `prepare` step, for `npm pack` and for installing from a git URL, where npm may not have fetched the build tools.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { build, npm, root } from "./refresh.mjs";

if (!existsSync(join(root, "node_modules/esbuild"))) npm("ci", "--ignore-scripts");
build();
