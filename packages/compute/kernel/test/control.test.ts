// Positions, variables, loops, branches, local memory and barriers, on every engine.
import { expect, it } from 'vitest';
import { KernelBuilder, laneList } from '../src/index.js';
import { describeOnEngines, poisoned, runKernel, vectorLanes } from './run-kernel.js';
import { tiledProduct } from './tiled-product.js';

describeOnEngines((engine) => {
  const isWorkGroup = () => engine().capabilities.schedule === 'work-group';

  it('interleaves parts, and keeps what one takes from another in order', async () => {
    const k = new KernelBuilder('interleaved');
    const data = k.buffer('s32', 'write');
    const squares = [k.load(data, 0)];
    k.interleave([
      () => {
        for (let step = 0; step < 3; step++) squares.push(k.mul(squares[step], squares[step]));
        k.store(data, 1, squares[3]);
      },
      () => k.store(data, 2, k.add(squares[2], 1)),
    ]);
    const kernel = k.finish();
    expect(kernel.body.map(({ operation }) => operation).join(' ')).toBe('load mul mul add mul store store');
    const values = Int32Array.of(2, 0, 0);
    await runKernel(engine(), kernel, [values]);
    expect([...values]).toEqual([2, 256, 17]);
  });

  it('gives each thread its own position along all axes', async () => {
    const size = isWorkGroup() ? ([4, 3, 2] as const) : ([1, 1, 1] as const);
    const groups = [2, 3, 4];
    const k = new KernelBuilder('positions', size);
    const coordinates = [0, 1, 2].flatMap((axis) => [k.group(axis), k.thread(axis)]);
    const extents = [0, 1, 2].flatMap((axis) => [groups[axis], size[axis]]);
    const position = coordinates.reduce((sum, coordinate, at) => k.add(k.mul(sum, extents[at]), coordinate));
    k.store(k.buffer('s32', 'write'), position, k.convert(position, 's32'));
    const output = poisoned(new Int32Array(extents.reduce((a, b) => a * b)));
    await runKernel(engine(), k.finish(), [output], { groups });
    expect([...output]).toEqual(laneList(output.length));
  });

  it('passes scalars in order, at their full width', async () => {
    const scalars = [0, -1, 2 ** 31, -(2 ** 40), Number.MAX_SAFE_INTEGER, 5, 6, 7];
    const k = new KernelBuilder('scalars');
    const buffer = k.buffer('s64', 'write');
    for (const at of scalars.keys()) k.store(buffer, at, k.convert(k.scalar(), 's64'));
    const output = poisoned(new BigInt64Array(scalars.length));
    await runKernel(engine(), k.finish(), [output], { scalars });
    expect([...output]).toEqual(scalars.map(BigInt));
  });

  it('keeps what was read from a variable when it is written later', async () => {
    const k = new KernelBuilder('fibonacci');
    const [a, b] = [0, 1].map((initial) => k.variable(k.constant('s32', initial)));
    k.loop(0, 20, 1, () => {
      const [first, second] = [k.read(a), k.read(b)];
      k.write(a, second);
      k.write(b, k.add(first, second));
    });
    k.store(k.buffer('s32', 'write'), 0, k.read(a));
    const output = poisoned(new Int32Array(1));
    await runKernel(engine(), k.finish(), [output]);
    expect(output[0]).toBe(6765);
  });

  it('fixes the end of a loop when the loop starts', async () => {
    const k = new KernelBuilder('fixed_end');
    const end = k.variable(k.scalar());
    k.loop(0, k.read(end), 1, () => k.write(end, k.sub(k.read(end), 1)));
    k.store(k.buffer('s32', 'write'), 0, k.convert(k.read(end), 's32'));
    const output = poisoned(new Int32Array(1));
    await runKernel(engine(), k.finish(), [output], { scalars: [10] });
    expect(output[0]).toBe(0);
  });

  it('lets each thread take its own branches and trip counts', async () => {
    const threads = isWorkGroup() ? 8 : 1;
    const k = new KernelBuilder('diverge', [threads, 1, 1]);
    const own = k.add(k.mul(k.group(0, 16 / threads), threads), k.thread(0));
    const total = k.variable(k.constant('s32', 0));
    k.loop(-2, k.sub(own, 4), 3, (counter) => {
      const fresh = k.variable(k.convert(counter, 's32'));
      k.if(
        k.eq(k.and(k.add(counter, own), 1), 0),
        () => k.write(fresh, k.mul(k.read(fresh), 100)),
        () => k.loop(0, counter, 1, () => k.write(fresh, k.add(k.read(fresh), 7))),
      );
      k.write(total, k.add(k.read(total), k.read(fresh)));
    });
    k.store(k.buffer('s32', 'write'), own, k.read(total));
    const output = poisoned(new Int32Array(16));
    await runKernel(engine(), k.finish(), [output], { groups: [16 / threads] });
    const expected = laneList(16).map((own) => {
      let total = 0;
      for (let at = -2; at < own - 4; at += 3) total += (at + own) % 2 === 0 ? at * 100 : at + 7 * Math.max(at, 0);
      return total;
    });
    expect([...output]).toEqual(expected);
  });

  it('swaps values between threads at every distance that the device offers', async () => {
    const { swappingThreads = 1 } = engine().capabilities;
    const threads = isWorkGroup() ? 64 : 1;
    const k = new KernelBuilder('swap', [threads, 1, 1]);
    let total = k.convert(k.mul(k.thread(0), k.thread(0)), 's32');
    for (let apart = 1; apart < swappingThreads; apart *= 2) total = k.add(total, k.swapThreads(total, apart));
    k.store(k.buffer('s32', 'write'), k.thread(0), total);
    const output = poisoned(new Int32Array(threads));
    await runKernel(engine(), k.finish(), [output]);
    const sumAround = (thread) => laneList(swappingThreads).reduce((sum, apart) => sum + (thread ^ apart) ** 2, 0);
    expect([...output]).toEqual(laneList(threads).map(sumAround));
  });

  it('multiplies matrices in tiles of local memory', async () => {
    const [rows, columns, depth] = [100, 97, 103];
    const lanes = vectorLanes(engine()).at(-1);
    const { kernel, groups } = tiledProduct(rows, columns, depth, lanes, isWorkGroup() ? 16 : 1);
    const a = Float32Array.from({ length: rows * depth }, (_, at) => Math.sin(at));
    const b = Float32Array.from({ length: depth * columns }, (_, at) => Math.cos(at * at));
    const product = new Float32Array(rows * columns).fill(NaN);
    await runKernel(engine(), kernel, [a, b, product], { groups });
    const errors = product.map((actual, at) => {
      const [row, column] = [Math.floor(at / columns), at % columns];
      return (
        actual - laneList(depth).reduce((sum, step) => sum + a[row * depth + step] * b[step * columns + column], 0)
      );
    });
    expect(Math.max(...errors.map(Math.abs))).toBeLessThan(1e-4);
  });
});
