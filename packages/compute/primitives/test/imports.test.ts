// What importing this package costs every program's start.
import { KernelBuilder, KernelCache } from '@tsdnn/kernel/lean';
import { openWasmEngine } from '@tsdnn/wasm';
import { expect, it } from 'vitest';

it('imports no emitter, since it takes values only from @tsdnn/kernel/lean', async () => {
  await Promise.all([import('../src/index.js'), import('../src/lowering.js')]);
  await using engine = await openWasmEngine({ threads: 1 });
  const generate = () => ({ kernel: new KernelBuilder('empty').finish(), details: undefined });
  const acquire = () => KernelCache.of(engine).acquire('empty', generate);
  expect(acquire).toThrow('the emitter of wasm is not imported');
  await import('@tsdnn/kernel');
  await expect(acquire().kernel).resolves.toBeDefined();
});
