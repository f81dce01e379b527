import { defineConfig } from "vitest/config";

const slow = { testTimeout: 90_000, hookTimeout: 90_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: "unit", include: ["src/**/*.test.ts"], ...slow } },
      { test: { name: "cli", include: ["test/*.test.ts"], ...slow } },
    ],
  },
});
