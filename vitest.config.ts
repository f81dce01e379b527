import { defineConfig } from "vitest/config";
import { defineThreads } from "./scripts/threads.mjs";

const slow = { testTimeout: 90_000, hookTimeout: 90_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { define: await defineThreads(), test: { name: "unit", include: ["src/**/*.test.ts"], ...slow } },
      { test: { name: "cli", include: ["test/*.test.ts"], globalSetup: "test/support/real-providers.ts", ...slow } },
      {
        test: {
          name: "web",
          include: ["test/web/*.test.ts"],
          globalSetup: ["test/support/real-providers.ts", "test/support/chromium.ts"],
          expect: { poll: { timeout: 30_000 } },
          ...slow,
        },
      },
      { test: { name: "install", include: ["test/install/*.test.ts"], ...slow, testTimeout: 1_200_000 } },
    ],
  },
});
