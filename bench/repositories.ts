import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cache } from "../test/support/real-providers.ts";

/** A bare repository in the cache, which `fill` finds at `scratch`/git the first time. */
function cached(name: string, fill: (scratch: string) => void): string {
  const path = join(cache, "repositories", `${name}.git`);
  if (existsSync(path)) return path;
  const scratch = `${path}.pending`;
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch, { recursive: true });
  console.log(`Making ${path}`);
  execFileSync("git", ["init", "-q", "--bare", "-b", "main", "git"], { cwd: scratch });
  fill(scratch);
  renameSync(join(scratch, "git"), path);
  rmSync(scratch, { recursive: true });
  return path;
}

/** Source-like files of about 4 KB, 15 or 16 to a folder, as in Linux. */
export function generated(files: number): string {
  return cached(`generated-${files}`, (scratch) => {
    const write = (text: string) => appendFileSync(join(scratch, "stream"), text);
    write("commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n");
    const add = (path: string, text: string) => write(`M 644 inline ${path}\ndata ${text.length}\n${text}\n`);
    add(".gitignore", "*.o\n");
    for (let file = 1; file < files; file++) {
      const folder = Math.floor(file / 15.5);
      const lines = Array.from(
        { length: 100 },
        (_, line) => `static int value_${file}_${line} = ${(file * 7919 + line * 104_729) % 1e6};\n`,
      );
      add(`part${folder >> 8}/group${(folder >> 4) % 16}/unit${folder % 16}/file${file}.c`, lines.join(""));
    }
    execFileSync("sh", ["-c", "git -C git fast-import --quiet < stream"], { cwd: scratch });
  });
}

/** Debian's Linux 6.1 source. Throws where apt cannot fetch it. */
export function linux(): string {
  const script = `
    apt-get download -qq linux-source-6.1
    dpkg -x linux-source-*.deb package
    tar xf package/usr/src/linux-source-6.1.tar.xz
    cd linux-source-6.1
    sed -i '/^# Debian packaging/,$d' .gitignore
    export GIT_DIR=../git GIT_WORK_TREE=.
    git -c core.compression=1 add -Af
    git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 -c commit.gpgSign=false commit -qm Linux
    git repack -adq --window=0`;
  return cached("linux-6.1", (scratch) => execFileSync("sh", ["-ec", script], { cwd: scratch, stdio: "pipe" }));
}
