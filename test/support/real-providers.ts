import { mkdirSync, symlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { stringify } from "smol-toml";
import { catalog } from "../../src/providers/catalog.ts";
import { installProvider } from "../../src/providers/install.ts";
import { writeFiles } from "./sandbox.ts";

/** Big downloads live outside the checkout, so that a fresh clone need not fetch them again. */
export const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "bridge-agents");

/** Vitest's global set-up. Test runs in other checkouts share the cache, so one at a time fills it. */
export async function setup() {
  mkdirSync(cache, { recursive: true });
  const lock = new Database(join(cache, "lock"), { timeout: 1_800_000 }).exec("BEGIN EXCLUSIVE");
  await fillCache().finally(() => lock.close());
}

/** Installs the four providers, with Bridge's own installer. */
async function fillCache() {
  for (const [name, entry] of Object.entries(catalog)) {
    const manifest = join(cache, "providers", name, "node_modules", entry.package, "package.json");
    if (JSON.parse(await readFile(manifest, "utf8").catch(() => "{}")).version === entry.version) continue;
    console.error(`Installing ${entry.package}@${entry.version} into ${cache}`);
    await installProvider(name, { home: cache, env: process.env });
  }
}

/** Points each real provider at the scripted model, with a dummy key and nothing that would call home. */
export function useRealProviders(box, url) {
  symlinkSync(join(cache, "providers"), join(box.home, "providers"));
  const anthropicOnly = {
    enabled_providers: ["anthropic"],
    model: "anthropic/claude-sonnet-4-5",
    small_model: "anthropic/claude-sonnet-4-5",
  };
  const switchedOn = (...names) => Object.fromEntries(names.map((name) => [name, "1"]));
  Object.assign(box.env, {
    HTTPS_PROXY: url,
    HTTP_PROXY: url,
    NO_PROXY: "127.0.0.1,localhost",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "dummy",
    CLAUDE_CODE_MAX_RETRIES: "0",
    OPENAI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: "dummy",
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    METADATA_SERVER_DETECTION: "none",
    npm_config_offline: "true",
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      ...anthropicOnly,
      share: "disabled",
      provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: "dummy" } } },
    }),
    ...switchedOn("NO_BROWSER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER", "OPENCODE_PURE"),
    ...switchedOn("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"),
    ...switchedOn(
      ...["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"].map(
        (n) => `OPENCODE_DISABLE_${n}`,
      ),
    ),
  });
  const retries = { request_max_retries: 0, stream_max_retries: 0 };
  writeFiles(box.root, {
    ".codex/config.toml": stringify({
      model: "gpt-5.5",
      model_provider: "scripted",
      check_for_update_on_startup: false,
      web_search: "disabled",
      model_providers: {
        scripted: {
          name: "scripted",
          base_url: `${url}/v1`,
          wire_api: "responses",
          env_key: "OPENAI_API_KEY",
          ...retries,
        },
      },
      analytics: { enabled: false },
      feedback: { enabled: false },
      otel: { metrics_exporter: "none" },
      features: { plugins: false, remote_plugin: false, apps: false },
    }),
    ".gemini/settings.json": JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
      model: { name: "gemini-2.5-pro" },
    }),
  });
}

/** The script steps with which a model uses each provider's tools. Paths may be relative to the worktree. */
export const tools = {
  claude: {
    command: (command) => ({ tool: "Bash", input: { command, description: "Run it" } }),
    write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
    bridge: (name, input) => ({ tool: `mcp__bridge__${name}`, input }),
    /** Two steps: it takes a plan only from the file that it has named to the model. */
    plan: (content) => [
      (request) => tools.claude.write(request.match(/\/[\w./-]+\/plans\/[\w-]+\.md/g).at(-1), content),
      { tool: "ExitPlanMode", input: {} },
    ],
  },
  codex: {
    command: (cmd) => ({
      tool: "exec_command",
      input: { cmd, yield_time_ms: 30_000, sandbox_permissions: "require_escalated", justification: "Run it" },
    }),
    write: (path, content) => ({
      tool: "apply_patch",
      input: `*** Begin Patch\n*** Add File: ${path}\n+${content.trimEnd()}\n*** End Patch\n`,
    }),
    bridge: (name, input) => ({ tool: name, namespace: "mcp__bridge", input }),
  },
  opencode: {
    command: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    bridge: (name, input) => ({ tool: `bridge_${name}`, input }),
  },
  gemini: {
    command: (command) => ({ tool: "run_shell_command", input: { command } }),
    write: (file_path, content) => ({ tool: "write_file", input: { file_path, content } }),
    bridge: (name, input) => ({ tool: `mcp_bridge_${name}`, input }),
  },
};
