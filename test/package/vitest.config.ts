import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/package/*.test.ts'],
    testTimeout: 900_000,
    // The hooks pack the tarball and remove the installed node_modules directories.
    hookTimeout: 900_000,
  },
});
