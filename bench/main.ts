// `npm run bench [NAME...]`. Each file in rows/ exports an async generator of rows as its default.
import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { report } from "./harness.ts";

const wanted = process.argv.slice(2);
const names = readdirSync(new URL("rows", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const unknown = wanted.find((name) => !names.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${names.join(", ")}.`);

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 1024 ** 3)} GiB, Node ${process.version}`,
);
console.log("Figures are medians unless marked, with the 10th to 90th percentile in brackets.");
for (const name of wanted.length > 0 ? wanted : names) {
  console.log(`\n# ${name}`);
  for await (const row of (await import(`./rows/${name}.ts`)).default()) if (!report(row)) process.exitCode = 1;
}
