import { z } from "zod";
import { PolicySettings } from "./agents.ts";

const Retention = z.strictObject({
  idle_days: z.number().nonnegative().optional(),
  worker_idle_days: z.number().nonnegative().optional(),
  /** How long a checkout whose work is already in its base may stay idle. */
  merged_idle_hours: z.number().nonnegative().optional(),
  max_checkouts: z.int().nonnegative().optional(),
  max_bytes: z.int().nonnegative().optional(),
  /** Whether to keep one checkout ready for the next task. By default, only where checking out takes over a second. */
  spare: z.boolean().optional(),
});
export type Retention = z.infer<typeof Retention>;

/** bridge.toml, or a `[repos."path"]` table of config.toml. */
export const RepoSettings = z.strictObject({
  base: z.string().min(1).optional(),
  setup: z.string().optional(),
  check: z.string().optional(),
  teardown: z.string().optional(),
  /** Globs of ignored paths that a build makes again, so that reclaiming may delete them. */
  rebuildable: z.array(z.string().min(1)).optional(),
  retention: Retention.optional(),
  policy: PolicySettings.optional(),
});
export type RepoSettings = z.infer<typeof RepoSettings>;

/** The workspace tree's part of config.toml. */
export const workspaceSettings = {
  repos: z.record(z.string(), RepoSettings).default({}),
  retention: Retention.default({}),
  file_states: z
    .strictObject({
      max_bytes: z
        .int()
        .nonnegative()
        .default(1024 ** 3),
      max_days: z.number().nonnegative().default(30),
    })
    .prefault({}),
};
export type WorkspaceSettings = z.infer<z.ZodObject<typeof workspaceSettings>>;
