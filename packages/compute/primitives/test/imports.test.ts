// What importing this package costs every program's start.
import { KernelBuilder, KernelCache } from '@tsdnn/kernel/lean';
import { openWasmEngine } from '@tsdnn/wasm';
import { expect, it, vi } from 'vitest';

const imported = vi.hoisted(() => ({ generators: false }));
vi.mock('../src/families/vector/generators.js', (original) => {
  imported.generators = true;
  return original();
});

it('imports no emitter, since it takes values only from @tsdnn/kernel/lean', async () => {
  await Promise.all([import('../src/index.js'), import('../src/lowering.js')]);
  await using engine = await openWasmEngine({ threads: 1 });
  const generate = () => ({ kernel: new KernelBuilder('empty').finish(), details: undefined });
  const acquire = () => KernelCache.of(engine).acquire('empty', generate);
  expect(acquire).toThrow('the emitter of wasm is not imported');
  await import('@tsdnn/kernel');
  await expect(acquire().kernel).resolves.toBeDefined();
});

it('imports the generators only to build a kernel', async () => {
  const { describeEltwise } = await import('../src/index.js');
  await using engine = await openWasmEngine({ threads: 1 });
  const described = describeEltwise(engine, { algorithm: 'relu', src: { shape: [8] } });
  expect(imported.generators).toBe(false);
  (await described.compile()).dispose();
  expect(imported.generators).toBe(true);
});
