#!/usr/bin/env node
import { createRequire } from "node:module";
import { runCli } from "./cli/program.ts";
import type { Local } from "./contract/local.ts";

// The daemon's code is a bundle of its own, so that a command which only asks the daemon never parses it.
void runCli(process.argv.slice(2), {
  executable: __filename,
  local: (): Local => createRequire(__filename)("./daemon.cjs").local,
});
