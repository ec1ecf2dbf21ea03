// The inner loops of contractions hold what one would write by hand, whatever surrounds them.
import { describe, expect, it } from 'vitest';
import { emitX64 } from '../src/emitters/x64/index.js';
import { KernelBuilder, laneList, type Value } from '../src/index.js';
import { disassemble } from './x64-disassemble.js';

const STEPS = 4;
/** Two addresses, and the counter's addition, comparison and jump. */
const MOST_SCALAR_INSTRUCTIONS = 7;

interface Tile {
  readonly lanes: number;
  readonly rows: number;
  readonly vectors: number;
  /** Elements between the rows of the left factor. At 1, the rows overlap as the windows of a convolution do. */
  readonly rowStride?: number;
}

/** Three outer loops, sums that wait in local memory between passes, and an epilogue with many invariants. */
function tileKernel({ lanes, rows, vectors, rowStride = 100 }: Tile, writesEachSum: boolean) {
  const k = new KernelBuilder('tile');
  const [left, right, bias] = laneList(3).map(() => k.buffer('f32', 'read'));
  const [product, partials] = [k.buffer('f32', 'write'), k.local('f32', rows * vectors * lanes)];
  const [height, width, depth, ...strides] = laneList(3 + rows).map(() => k.scalar(0));
  const scales = laneList(8).map((at) => k.splat(k.load(bias, at), lanes));
  const eachSum = (sums: Value[], act: (sum: Value, offset: number) => void) => {
    for (const [at, sum] of sums.entries()) act(sum, at * lanes);
  };

  const multiply = (sums: Value[], row: Value, column: Value, step: Value) => {
    const totals = writesEachSum ? [] : sums.map((sum) => k.read(sum));
    for (const unrolled of laneList(STEPS)) {
      const position = k.add(k.mul(column, depth), k.mul(k.add(step, unrolled), vectors * lanes));
      const factors = laneList(vectors).map((vector) => k.load(right, position, { lanes, offset: vector * lanes }));
      for (const at of laneList(rows)) {
        const factor = k.load(left, k.add(k.mul(k.add(row, at), rowStride), k.add(step, unrolled)));
        factors.forEach((other, vector) => {
          const cell = at * vectors + vector;
          if (writesEachSum) k.write(sums[cell], k.fma(factor, other, k.read(sums[cell])));
          else totals[cell] = k.fma(factor, other, totals[cell]);
        });
      }
    }
    for (const [cell, total] of totals.entries()) k.write(sums[cell], total);
  };

  const finish = (sum: Value, at: number, row: Value, column: Value) => {
    const first = k.add(column, (at % vectors) * lanes);
    const mask = k.firstLanes(k.sub(width, first), lanes);
    const x = k.add(k.read(sum), k.load(bias, first, { lanes, mask }));
    const y = scales.reduce((total, scale, power) => k.fma(k.mul(total, scale), x, 1 / (power + 3)), x);
    k.store(product, k.add(k.mul(row, strides[Math.floor(at / vectors)]), first), y, { mask });
  };

  k.loop(0, width, vectors * lanes, (column) =>
    k.loop(0, height, rows, (row) =>
      k.loop(0, depth, 256, (start) => {
        const sums = laneList(rows * vectors).map(() => k.variable(k.constant('f32', 0, lanes)));
        const end = k.min(k.add(start, 256), depth);
        k.if(k.lt(0, start), () => eachSum(sums, (sum, offset) => k.write(sum, k.load(partials, offset, { lanes }))));
        k.loop(start, end, STEPS, (step) => multiply(sums, row, column, step));
        k.if(
          k.lt(end, depth),
          () => eachSum(sums, (sum, offset) => k.store(partials, offset, k.read(sum))),
          () => eachSum(sums, (sum, offset) => finish(sum, offset / lanes, row, column)),
        );
      }),
    ),
  );
  return k.finish();
}

/** The first jump backward ends the innermost loop. */
function innerLoop(tile: Tile, writesEachSum: boolean) {
  const features = tile.lanes === 16 ? ['avx2', 'avx512'] : ['avx2'];
  const lines = disassemble(emitX64(tileKernel(tile, writesEachSum), { features }).bytes);
  const targetOf = (text: string) => Number(/^jl (\w+)/.exec(text)?.[1]);
  const last = lines.find(({ offset, text }) => targetOf(text) < offset);
  const start = targetOf(last.text);
  return {
    start,
    loop: lines.filter(({ offset }) => offset >= start && offset <= last.offset).map(({ text }) => text),
  };
}

describe.each([true, false])('with a write for each sum: %s', (writesEachSum) => {
  it.each<Tile>([
    { lanes: 8, rows: 4, vectors: 3 },
    { lanes: 8, rows: 6, vectors: 2 },
    { lanes: 8, rows: 6, vectors: 2, rowStride: 1 },
    { lanes: 16, rows: 6, vectors: 4 },
    { lanes: 16, rows: 6, vectors: 4, rowStride: 1 },
    { lanes: 16, rows: 9, vectors: 3 },
    { lanes: 16, rows: 14, vectors: 2 },
    { lanes: 16, rows: 28, vectors: 1 },
  ])('the loop of %j has no spill and no move', (tile) => {
    const { rows, vectors } = tile;
    const { start, loop } = innerLoop(tile, writesEachSum);
    const count = (pattern: RegExp) => loop.filter((text) => pattern.test(text)).length;
    expect(start % 32).toBe(0);
    expect(count(/rsp/)).toBe(0);
    expect(count(/^vfmadd231ps/)).toBe(STEPS * rows * vectors);
    expect(count(/^vmovups .mm\d+,\[/)).toBe(STEPS * vectors);
    // A factor with one use is broadcast by the multiplication itself.
    expect(count(vectors === 1 ? /1to16/ : /^vbroadcastss .mm\d+,\[/)).toBe(STEPS * rows);
    expect(count(/^v/)).toBe(STEPS * (rows * vectors + vectors + (vectors === 1 ? 0 : rows)));
    expect(count(/^[^v]/)).toBeLessThanOrEqual(MOST_SCALAR_INSTRUCTIONS);
    expect(loop.at(-2)).toMatch(/^cmp /);
  });
});
