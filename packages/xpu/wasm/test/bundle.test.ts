// Workers are made of functions' own source, so it must survive what bundlers do to it.
import { execFileSync } from 'node:child_process';
import { build } from 'esbuild';
import { expect, it } from 'vitest';

const PROGRAM = `
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { openWasmEngine } from '../src/index.ts';

openWasmEngine({ threads: 2 }).then(async (engine) => {
  const k = new KernelBuilder('squares');
  k.store(k.buffer('s32', 'write'), k.group(0), k.convert(k.mul(k.group(0), k.group(0)), 's32'));
  const [kernel] = await engine.load(emit(k.finish(), engine.capabilities));
  const storage = engine.allocate(20);
  engine.stream.run(engine.record({ launches: [{ kernel, buffers: [{ storage }], groups: [5] }] }), { buffers: [] });
  console.log(new Int32Array(await engine.stream.read({ storage }, 20)).join());
});`;

it.each([
  { minify: true, target: 'esnext' },
  { minify: true, keepNames: true, target: 'es2020' },
  { minify: false, keepNames: true, target: 'es2020' },
])('runs from a browser bundle built with %j', async (options) => {
  const { outputFiles } = await build({
    ...options,
    stdin: { contents: PROGRAM, resolveDir: import.meta.dirname },
    bundle: true,
    platform: 'browser',
    conditions: ['@tsdnn/source'],
    write: false,
  });
  expect(execFileSync(process.execPath, { input: outputFiles[0].text, encoding: 'utf8' })).toBe('0,1,4,9,16\n');
});
