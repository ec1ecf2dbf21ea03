// Kernels at the edges of what the x64 emitter takes.
import { InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { emit, KernelBuilder, laneList } from '../src/index.js';
import { poisoned, runKernel, vectorLanes } from './run-kernel.js';
import { disassemble } from './x64-disassemble.js';
import { describeOnInstructionSets } from './x64-engines.js';

const PAGE_BYTES = 4096;

/** Reverses each of `parts` runs of `count` vectors in place, by loading a whole run before it stores any. */
function reversal(lanes: number, count: number, parts = 1) {
  const k = new KernelBuilder('reversal');
  const data = k.buffer('s32', 'write');
  for (const part of laneList(parts)) {
    const positions = laneList(count).map((at) => (part * count + at) * lanes);
    const vectors = positions.map((position) => k.load(data, position, { lanes }));
    for (const [at, position] of positions.entries()) k.store(data, position, vectors[count - 1 - at]);
  }
  return k.finish();
}

describeOnInstructionSets((engine) => {
  const lanes = () => vectorLanes(engine())[0];

  it('spills many pages, touches each on the way down, and uses the slots again', async () => {
    const count = 3000;
    const kernel = reversal(lanes(), count, 3);
    const data = Int32Array.from({ length: 3 * count * lanes() }, (_, at) => Math.floor(at / lanes()));
    const expected = data.map((vector) => vector - 2 * (vector % count) + count - 1);
    await runKernel(engine(), kernel, [data]);
    expect(data.findIndex((vector, at) => vector !== expected[at])).toBe(-1);

    const lines = disassemble(emit(kernel, engine().capabilities).bytes.subarray(0, 1024)).map(({ text }) => text);
    const steps = Array.from(lines.join(';').matchAll(/sub rsp,(\w+);(?:and rsp,\w+;)?mov \[rsp\]/g), ([, step]) =>
      Number(step),
    );
    const frameBytes = steps.reduce((sum, step) => sum + step);
    expect(Math.max(...steps)).toBeLessThan(PAGE_BYTES);
    expect(frameBytes).toBeGreaterThan((count - 32) * lanes() * 4);
    expect(frameBytes).toBeLessThan(count * lanes() * 4);
  });

  it('refuses a kernel whose values would not fit a small stack', () => {
    expect(() => emit(reversal(lanes(), 9000), engine().capabilities)).toThrow(UnimplementedError);
  });

  it('refuses kernels of the other schedule', () => {
    const { capabilities } = engine();
    expect(() => emit(reversal(4, 2), capabilities)).toThrow(InvalidArgumentError);
    expect(() => emit(new KernelBuilder('group', [8, 1, 1]).finish(), capabilities)).toThrow(/got 8x1x1/);
  });

  it('takes more arguments than there are registers', async () => {
    const k = new KernelBuilder('arguments');
    const scalars = laneList(60).map((at) => at * at);
    const buffers = scalars.map(() => k.buffer('s32', 'write'));
    const values = scalars.map(() => k.scalar());
    k.loop(0, 2, 1, (at) => {
      for (const [position, buffer] of buffers.entries())
        k.store(buffer, at, k.convert(k.add(values[position], at), 's32'));
    });
    const arrays = scalars.map(() => poisoned(new Int32Array(2)));
    await runKernel(engine(), k.finish(), arrays, { scalars });
    expect(arrays).toEqual(scalars.map((scalar) => Int32Array.of(scalar, scalar + 1)));
  });

  it.each([255, 2 ** 31 - 1, 2 ** 31, 2 ** 63])('divides indices of up to %d by constants', async (bound) => {
    const greatest = BigInt(bound) - BigInt(bound === 2 ** 63);
    const divisors = [2, 3, 7, 19, 49, 641, 2 ** 30 + 1, 2 ** 31 - 1, 2 ** 32, 2 ** 32 + 1, 3 ** 33].map(BigInt);
    // A reciprocal is least exact at the last multiple of its divisor.
    const lastMultiples = divisors.map((divisor) => greatest - (greatest % divisor));
    const dividends = [greatest, ...lastMultiples.flatMap((last) => (last ? [last - 1n, last] : [last]))];
    const k = new KernelBuilder('division');
    const [input, output] = [k.buffer('s64', 'read'), k.buffer('s64', 'write')];
    k.loop(0, dividends.length, 1, (at) => {
      const loaded = k.max(k.convert(k.load(input, at), 'index'), 0);
      const dividend = bound === 2 ** 63 ? loaded : k.min(loaded, bound);
      const results = divisors.map(Number).flatMap((divisor) => [k.div(dividend, divisor), k.rem(dividend, divisor)]);
      for (const [offset, result] of results.entries()) {
        k.store(output, k.mul(at, results.length), k.convert(result, 's64'), { offset });
      }
    });
    const expected = dividends.flatMap((dividend) => divisors.flatMap((by) => [dividend / by, dividend % by]));
    const actual = poisoned(new BigInt64Array(expected.length));
    await runKernel(engine(), k.finish(), [BigInt64Array.from(dividends), actual]);
    expect([...actual]).toEqual(expected);
  });

  it.each(['s32', 'u8', 'u16'] as const)('stops at the end of a buffer of %s, before a guard page', async (element) => {
    const length = 64;
    for (const count of laneList(lanes() + 1)) {
      const k = new KernelBuilder('tail');
      const data = k.buffer(element, 'write');
      const start = length - count;
      for (const mask of [k.firstLanes(count, lanes()), k.firstLanes(k.scalar(), lanes())]) {
        const loaded = k.load(data, start, { lanes: lanes(), mask });
        k.store(data, start, k.add(loaded, k.gather(data, start, k.laneNumbers(lanes()), { mask })), { mask });
      }
      const array = { s32: Int32Array, u8: Uint8Array, u16: Uint16Array }[element].from(laneList(length));
      await runKernel(engine(), k.finish(), [array], { scalars: [count] });
      expect([...array]).toEqual(laneList(length).map((at) => (at < start ? at : 4 * at)));
    }
  });

  it('does not fault on an impossible address that is masked off', async () => {
    const k = new KernelBuilder('nowhere');
    const data = k.buffer('s32', 'write');
    const [nowhere, mask] = [k.mul(k.scalar(), 2 ** 20), k.firstLanes(k.scalar(), lanes())];
    const loaded = k.load(data, nowhere, { lanes: lanes(), mask });
    k.store(data, nowhere, loaded, { mask });
    k.store(data, 0, k.or(loaded, k.gather(data, nowhere, k.laneNumbers(lanes()), { mask })));
    const array = poisoned(new Int32Array(lanes()));
    await runKernel(engine(), k.finish(), [array], { scalars: [2 ** 40, 0] });
    expect(array).toEqual(new Int32Array(lanes()));
  });

  it('uses what it loaded, though a store through another buffer has changed that memory since', async () => {
    const k = new KernelBuilder('in_place');
    const [source, destination] = [k.buffer('f32', 'read'), k.buffer('f32', 'write')];
    const [vector, scalar] = [k.load(source, 0, { lanes: lanes() }), k.load(source, 1)];
    k.store(destination, 0, k.mul(scalar, 3), { lanes: lanes() });
    // Enough work for the scalar to have been idle.
    const twenty = laneList(20).reduce((sum) => k.add(sum, 1), k.load(source, lanes()));
    k.store(destination, 0, k.fma(scalar, twenty, vector));
    const array = Float32Array.from([...laneList(lanes()), 0]);
    await runKernel(engine(), k.finish(), [array, array]);
    expect([...array]).toEqual([...laneList(lanes()).map((lane) => lane + 20), 0]);
  });
});
