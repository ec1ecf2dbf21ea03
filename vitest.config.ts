import { defineConfig } from 'vitest/config';

/** From tools/test/sanitize. */
const { SANITIZER_LIBRARIES, LEAK_CHECKER } = process.env;

export default defineConfig({
  // Tests import other packages' sources, so that only the addons need a build first.
  ssr: { resolve: { conditions: ['@tsdnn/source', 'node'] } },
  // Node 20 cannot parse `using`.
  oxc: { target: 'node20' },
  test: {
    include: ['{packages,tools,examples}/**/test/**/*.test.ts'],
    // The user's kernel cache stays as it is. The tests of that cache name folders of their own.
    env: { TSDNN_CACHE_DIR: 'off', ...(SANITIZER_LIBRARIES && { LD_PRELOAD: SANITIZER_LIBRARIES }) },
    setupFiles: LEAK_CHECKER ? ['tools/test/leaks/setup.ts'] : [],
    // By default one core is left idle, which on a small machine is half of them.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
