// `npm run bench [NAME...]`. Each file in rows/ exports an async generator of rows as its default.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { report } from "./harness.ts";

const wanted = process.argv.slice(2);
const names = readdirSync(new URL("rows", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const unknown = wanted.find((name) => !names.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${names.join(", ")}.`);

const parts = wanted.length > 0 ? wanted : names;
if (parts.length === 1) {
  const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 1024 ** 3)} GiB`;
  console.log(`\n# ${parts[0]} on ${machine}, Node ${process.version}`);
  console.log("Figures are medians unless marked, with the 10th to 90th percentile in brackets.");
  for await (const row of (await import(`./rows/${parts[0]}.ts`)).default()) if (!report(row)) process.exitCode = 1;
} else {
  // A process that has grown is slow to start programs, which would add to every later baseline.
  for (const part of parts) {
    const { status } = spawnSync(process.execPath, [...process.execArgv, process.argv[1], part], { stdio: "inherit" });
    if (status !== 0) process.exitCode = 1;
  }
}
