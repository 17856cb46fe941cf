import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const project = (name, include, exclude = []) => ({
  test: { name, include, exclude, testTimeout: 60_000, hookTimeout: 120_000, maxConcurrency: 3 },
});

export default defineConfig({
  test: {
    root: fileURLToPath(new URL('..', import.meta.url)),
    maxWorkers: 2,
    slowTestThreshold: 30_000,
    projects: [
      project('product', ['test/**/*.test.ts'], ['test/interop/**', 'test/conformance/**']),
      project('interop', ['test/interop/*.test.ts']),
      project('conformance', ['test/conformance/*.test.ts']),
    ],
  },
});
