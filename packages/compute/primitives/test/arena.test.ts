// Where the temporaries of a program lie in its scratch memory.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planArena } from '../src/program/arena.js';

test('buffers that are alive together never share arena bytes, and a chain needs room for two', () => {
  const buffer = fc.record({ first: fc.nat(20), span: fc.nat(5), bytes: fc.nat(1000) });
  const property = fc.property(fc.array(buffer), (unsorted) => {
    const buffers = unsorted
      .toSorted((a, b) => a.first - b.first)
      .map((one) => ({ ...one, last: one.first + one.span }));
    const { offsets, byteLength } = planArena(
      buffers,
      buffers.map(({ bytes }) => bytes),
      64,
    );
    const endOf = (at: number) => offsets[at] + buffers[at].bytes;
    const areApart = (a: number, b: number) =>
      buffers[a].last < buffers[b].first || endOf(a) <= offsets[b] || endOf(b) <= offsets[a];
    return offsets.every(
      (offset, b) => offset % 64 === 0 && endOf(b) <= byteLength && offsets.slice(0, b).every((_, a) => areApart(a, b)),
    );
  });
  fc.assert(property, { seed: 3 });
  const chain = Array.from({ length: 50 }, (_, at) => ({ first: at, last: at + 1 }));
  expect(planArena(chain, Array(50).fill(640), 64).byteLength).toBe(1280);
});
