import { linux } from "../repositories.ts";
import { worktreeRows } from "../worktree-rows.ts";

export default async function* () {
  let bare: string;
  try {
    bare = linux();
  } catch (error) {
    return console.log(`NOT RUN: Debian's linux-source-6.1 could not be fetched. ${error.stderr ?? error}`);
  }
  yield* worktreeRows("Linux 6.1", bare, true);
}
