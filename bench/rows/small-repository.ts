import { generated } from "../repositories.ts";
import { worktreeRows } from "../worktree-rows.ts";

export default () => worktreeRows("1,000 files", generated(1000), false);
