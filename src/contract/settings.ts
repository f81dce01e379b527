import { z } from "zod";
import { Permissions, PolicySettings } from "./agents.ts";
import { workspaceSettings } from "./repo-settings.ts";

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
