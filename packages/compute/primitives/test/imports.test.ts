// What importing this package costs every program's start.
import { expect, it } from 'vitest';
import { emitters } from '../../kernel/src/emitters/table.js';

it('imports no emitter, since it takes values only from @tsdnn/kernel/lean', async () => {
  await Promise.all([import('../src/index.js'), import('../src/lowering.js')]);
  expect(Object.keys(emitters)).toEqual(['ir']);
  await import('@tsdnn/kernel');
  expect(Object.keys(emitters)).toContain('x64');
});
