import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    include: ['{lib,components,samples}/**/*.test.{ts,tsx}'],
    globalSetup: 'testing/global-setup.ts',
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
