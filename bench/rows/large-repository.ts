import { generated } from "../repositories.ts";
import { worktreeRows } from "../worktree-rows.ts";

export default () => worktreeRows("78,655 generated files", generated(78_655), true);
