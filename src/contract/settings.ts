import { z } from "zod";
import { Permissions } from "./agents.ts";
import { workspaceSettings } from "./repo-settings.ts";

/** Every key is optional, so that a repository's policy can be told apart from the defaults. */
export const PolicySettings = z.strictObject({
  max_depth: z.int().nonnegative().optional(),
  max_workers: z.int().nonnegative().optional(),
  max_workers_unattended: z.int().nonnegative().optional(),
  max_permissions: Permissions.optional(),
  providers: z.array(z.string()).optional(),
  models: z.array(z.string()).optional(),
  max_tokens: z.int().positive().optional(),
  max_usd: z.number().positive().optional(),
});
export type PolicySettings = z.infer<typeof PolicySettings>;

const ProviderSettings = z.strictObject({
  command: z.array(z.string()).min(1).optional(),
  env: z.record(z.string(), z.string()).default({}),
});

/** config.toml */
export const Settings = z.strictObject({
  port: z.int().min(0).max(65_535).optional(),
  default_provider: z.string().default("claude"),
  default_permissions: Permissions.default("ask"),
  notify: z.array(z.string()).optional(),
  node: z.string().optional(),
  provider_idle_seconds: z.number().nonnegative().max(86_400).default(600),
  provider_start_seconds: z.number().positive().max(3600).default(60),
  providers: z.record(z.string(), ProviderSettings).default({}),
  policy: PolicySettings.default({}),
  snapshots: z
    .strictObject({
      max_bytes: z
        .int()
        .nonnegative()
        .default(2 * 1024 ** 3),
    })
    .prefault({}),
  ...workspaceSettings,
});
export type Settings = z.infer<typeof Settings>;
