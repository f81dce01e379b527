// Writes the two documents that are made from the code. A test fails when they are out of date.
import { writeFileSync } from "node:fs";
import { referenceFiles } from "./reference-files.ts";

for (const [path, content] of Object.entries(await referenceFiles())) writeFileSync(path, content);
