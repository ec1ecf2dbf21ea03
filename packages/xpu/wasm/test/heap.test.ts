// The allocator, against a map of which cache lines are taken.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ALIGNMENT, type Block, Heap } from '../src/heap.js';

const LINES = 200;
const START = 2 ** 32 - LINES * ALIGNMENT;

it('gives the lowest range that fits, and joins what is freed', () => {
  const step = fc.oneof(fc.record({ allocate: fc.nat(40 * ALIGNMENT) }), fc.record({ free: fc.nat() }));
  const property = fc.property(fc.array(step, { maxLength: 100, size: 'max' }), (steps) => {
    const heap = new Heap(START, 2 ** 32);
    const taken = new Uint8Array(LINES);
    const live: Block[] = [];
    const mark = ({ address, byteLength }: Block, value: number) =>
      taken.fill(value, (address - START) / ALIGNMENT, (address + byteLength - START) / ALIGNMENT);
    for (const { allocate, free } of steps) {
      if (allocate === undefined) {
        for (const block of live.splice(free % live.length, 1)) {
          heap.free(block);
          mark(block, 0);
        }
        continue;
      }
      const lines = Math.ceil(allocate / ALIGNMENT) || 1;
      const first = taken.join('').indexOf('0'.repeat(lines));
      const block = heap.allocate(allocate);
      expect(block).toEqual(
        first < 0 ? undefined : { address: START + first * ALIGNMENT, byteLength: lines * ALIGNMENT },
      );
      if (!block) continue;
      live.push(block);
      mark(block, 1);
    }
    for (const block of live) heap.free(block);
    expect(heap.largestGap).toBe(LINES * ALIGNMENT);
  });
  fc.assert(property, { seed: 1 });
});
