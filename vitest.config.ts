import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Tests go through the built package, as users do.
  resolve: { alias: { tsgn: fileURLToPath(new URL('dist/index.js', import.meta.url)) } },
  test: {
    include: ['test/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    server: { deps: { external: [/dist\/index\.js$/] } },
    unstubEnvs: true,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000 } },
    // The default leaves a core free, which on two cores is half of them.
    maxWorkers: '100%',
  },
});
