// What is particular to WebAssembly: addresses that wrap at 32 bits, and the limit on a function's locals.
import { WASM_RESERVED_BYTES } from '@tsdnn/core';
import { openWasmEngine } from '@tsdnn/wasm';
import { expect, it } from 'vitest';
import { KernelBuilder } from '../src/index.js';
import { describeOnEngines, poisoned, runKernel } from './run-kernel.js';

const RESERVED_ELEMENTS = WASM_RESERVED_BYTES / 4;

describeOnEngines(
  (engine) => {
    it.each([32, 64])('reaches an element from any offset and the opposite %d-bit index', async (indexBits) => {
      const distances = [1, RESERVED_ELEMENTS - 1, RESERVED_ELEMENTS, 2 ** 28, ...(indexBits > 32 ? [2 ** 40] : [])];
      const offsets = distances.flatMap((distance) => [distance, -distance]);
      const k = new KernelBuilder('far');
      const [source, destination] = [k.buffer('s32', 'read'), k.buffer('s32', 'write')];
      for (const [at, offset] of offsets.entries()) {
        const index = k.scalar(-offset, -offset + 1);
        k.store(destination, index, k.load(source, index, { offset, lanes: 4 }), { offset: offset + at * 4 });
      }
      const kernel = k.finish();
      expect(kernel.indexBits).toBe(indexBits);
      const output = poisoned(new Int32Array(offsets.length * 4));
      const scalars = offsets.map((offset) => -offset);
      await runKernel(engine(), kernel, [Int32Array.of(3, 5, 7, 9), output], { scalars });
      expect([...output]).toEqual(offsets.flatMap(() => [3, 5, 7, 9]));
    });

    it('takes more values than a function may have locals', async () => {
      const k = new KernelBuilder('long');
      const data = k.buffer('s32', 'write');
      let [value, expected] = [k.load(data, 0), 1];
      for (let step = 0; step < 30_000; step++) {
        value = k.xor(k.mul(value, 3), step % 100);
        expected = Math.imul(expected, 3) ^ (step % 100);
      }
      k.store(data, 0, value);
      const output = Int32Array.of(1);
      await runKernel(engine(), k.finish(), [output]);
      expect([...output]).toEqual([expected]);
    });
  },
  [{ name: 'wasm', open: () => openWasmEngine({ threads: 1 }) }],
);
