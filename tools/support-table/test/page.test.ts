import { readFile } from 'node:fs/promises';
import * as primitives from '@tsdnn/primitives';
import { expect, test } from 'vitest';
import { PAGE, renderPage } from '../src/page.js';

test('the support table is current, and has every primitive', { timeout: 60_000 }, async () => {
  const page = await renderPage();
  expect(await readFile(PAGE, 'utf8'), 'run `pnpm run support-table`').toBe(page);
  const missing = Object.keys(primitives).filter(
    (name) => name.startsWith('describe') && !page.includes(`\`${name}\``),
  );
  expect(missing).toEqual([]);
});
