// Looks for leaks after each file of tests, with the addon that tools/test/sanitize has built.
import { createRequire } from 'node:module';
import { afterAll } from 'vitest';

const addon: { report(): void } = createRequire(import.meta.url)(process.env.LEAK_CHECKER as string);

// A test that starts vitest again would only repeat the search.
delete process.env.LEAK_CHECKER;

afterAll(() => addon.report());
