import type { Environment } from "../../../contract/caller.ts";
import { forEachPaced } from "../../../system/pace.ts";
import { Git } from "../git/git.ts";
import { displayPath, onDisk, splitRecords, statOf } from "../git/paths.ts";

/** Lower is better; null if the letters of `query` are not all in `path`, in order. Both are in lower case. */
function distance(path: string, query: string): number | null {
  const name = path.lastIndexOf("/") + 1;
  const at = path.lastIndexOf(query);
  if (at >= 0)
    return (path.startsWith(query, name) || path.startsWith(query) ? 0 : at > name ? 1000 : 2000) + path.length;
  // Matched from the end, letters fall in the file's name if they can.
  let [position, gaps] = [path.length, 0];
  for (let letter = query.length - 1; letter >= 0; letter--) {
    const found = position > 0 ? path.lastIndexOf(query.charAt(letter), position - 1) : -1;
    if (found < 0) return null;
    if (found !== position - 1) gaps++;
    position = found;
  }
  return 3000 + gaps * 100 + (position < name ? 200 : 0) + path.length;
}

/** The tracked and unignored files that best match `query`. */
export async function findFiles(folder: string, o: { query: string; limit: number; env: Environment }) {
  const git = Git.at(folder, o.env);
  const listing = await git.run(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"]);
  const query = o.query.normalize().toLowerCase().replaceAll(" ", "");
  let best: { path: string; score: number }[] = [];
  let worst = Number.POSITIVE_INFINITY;
  const trim = () => best.sort((a, b) => a.score - b.score).slice(0, o.limit);
  await forEachPaced(splitRecords(listing), (record) => {
    const path = displayPath(record);
    const score = distance(path.normalize().toLowerCase(), query);
    if (score === null || score >= worst || !statOf(onDisk(folder, record))) return;
    if (best.push({ path, score }) < 4 * o.limit) return;
    best = trim();
    worst = best.at(-1)?.score ?? worst;
  });
  return trim().map(({ path }) => path);
}
