import { spawnSync } from "node:child_process";
import * as fc from "fast-check";

const paths = [
  "a.txt",
  "src/b.txt",
  "src",
  "deep/er/c",
  "deep",
  "sp ace",
  "-dash",
  "new\nline",
  "é*",
  "x.log",
  "out/o",
];

/** What a repository starts with, for `moves` to play on. */
export const startingFiles = { "a.txt": "a\n", "src/b.txt": "b\n", "sp ace": "s\n", ".gitignore": "*.log\nout/\n" };

// Each script gets a path as $1 and a number as $2, and may fail: then it was a move that did nothing.
const makeRoom = 'mkdir -p -- "$(dirname -- "$1")" && test ! -L "./$1"';
export const fileMoves = {
  write: `${makeRoom} && echo "$2" > "./$1"`,
  append: `${makeRoom} && echo "$2" >> "./$1"`,
  replace: 'rm -rf -- "$1" && echo "$2" > "./$1"',
  remove: 'rm -rf -- "$1"',
  link: `${makeRoom} && ln -sfn "nowhere-$2" "./$1"`,
  chmod: 'test -f "./$1" && chmod +x "./$1"',
  rename: 'rm -rf moved && mv -- "$1" moved',
  stage: 'git add -A -- ":(literal)$1"',
  intend: 'git add -N -- ":(literal)$1"',
  unstage: 'git rm -rq --cached -- ":(literal)$1"',
};

export const historyMoves = {
  commit: 'git add -A && git commit -qm "$2"',
  branch: 'git switch -qc "other-$2"',
  detach: 'git switch -q --detach && git commit -q --allow-empty -m "$2"',
  back: "git switch -q -",
  hide: 'git update-index --assume-unchanged -- "$1"',
  merge: 'git merge -q --no-ff --no-commit "$(git commit-tree -p HEAD -m "$2" HEAD^{tree})"',
};

export function moves(scripts, maxLength = 6) {
  const move = fc.tuple(
    fc.constantFrom(...Object.keys(scripts)),
    fc.constantFrom(...paths),
    fc.integer({ min: 0, max: 3 }),
  );
  return fc.array(move, { minLength: 1, maxLength, size: "max" });
}

export function play(scripts, played, cwd, env) {
  for (const [name, path, number] of played)
    spawnSync("sh", ["-c", scripts[name], "sh", path, `${number}`], { cwd, env });
}
