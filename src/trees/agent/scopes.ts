import picomatch from "picomatch";
import { BridgeError } from "../../contract/errors.ts";

/** Matching takes time that grows with the number of wildcards. */
const maxWildcards = 6;
const wildcard = /[*?[{]/;

/** A scope's globs, relative to the top of the repository. Throws for one that could name anything outside it. */
export function normalizeScope(globs: string[]): string[] {
  const normalize = (glob: string) => {
    const refuse = (why: string) =>
      new BridgeError(
        "refused",
        `The scope "${glob}" ${why}.`,
        'Give paths from the top of the repository, such as "src/api/**".',
      );
    if (/^[/~]|(^|[/{,])\.\.($|[/},])/.test(glob.trim())) throw refuse("leaves the repository");
    if (glob.trim() === "" || /^!|[\\\p{Cc}]/u.test(glob.trim())) throw refuse("is empty, negated or has a backslash");
    if ((glob.match(/\*+/g)?.length ?? 0) > maxWildcards) throw refuse(`has over ${maxWildcards} wildcards`);
    const names = glob.trim().split("/");
    return names.filter((name) => name !== "" && name !== ".").join("/") || "**";
  };
  return [...new Set(globs.map(normalize))];
}

/** The folders before the first wildcard, folded as a filesystem that ignores case would. */
function fixedPart(glob: string): string[] {
  const names = glob.normalize("NFC").toLowerCase().split("/");
  const firstWild = names.findIndex((name) => wildcard.test(name));
  return firstWild < 0 ? names : names.slice(0, firstWild);
}

/** False only if no path can be in both. */
export function scopesOverlap(a: string[], b: string[]): boolean {
  const theirs = b.map(fixedPart);
  return a
    .map(fixedPart)
    .some((one) => theirs.some((other) => one.slice(0, other.length).every((name, index) => name === other[index])));
}

/** A glob that names a folder covers all that is in it. */
export function scopeMatcher(scope: string[]): (path: string) => boolean {
  // In a path these are ordinary characters, as in app/(auth)/.
  const globs = scope.map((glob) => glob.replace(/[()|+!@"]/g, "\\$&"));
  const matches = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, noextglob: true, nonegate: true },
  );
  return (path) => matches(path);
}
