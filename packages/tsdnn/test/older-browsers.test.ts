// The built packages in a browser that has no `using` of its own.
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { expect, it } from 'vitest';

const PROGRAM = `
  import { BaseResource } from '@tsdnn/core';
  class Held extends BaseResource { release() { released.push(this.disposed); } }
  { using held = new Held(); }
  finished = (async () => { await using held = new Held(); })();
`;

it('disposes what the compiled form of using holds, where Symbol.dispose is missing', async () => {
  const stdin = { contents: PROGRAM, resolveDir: import.meta.dirname };
  const options = { bundle: true, write: false, target: 'es2022', conditions: ['@tsdnn/source'] };
  const { outputFiles = [] } = await build({ stdin, ...options });
  const { for: registered, iterator, toStringTag } = Symbol;
  const older = Object.assign((name: string) => Symbol(name), { for: registered, iterator, toStringTag });
  const page = { Symbol: older, released: [], finished: undefined };
  runInNewContext(outputFiles[0].text, page);
  await page.finished;
  expect(page.released).toEqual([true, true]);
});
