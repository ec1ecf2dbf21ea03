// A matrix product in the style of a GPU schedule: staged through local memory, with a tile of sums in each thread.
import { KernelBuilder, laneList } from '../src/index.js';

const ROWS_PER_THREAD = 8;
const VECTORS_PER_THREAD = 2;
const DEPTH_STEP = 8;

/** A group has `side` by `side` threads. All matrices are row-major. */
export function tiledProduct(rows: number, columns: number, depth: number, lanes: number, side: number) {
  const [height, width] = [side * ROWS_PER_THREAD, side * VECTORS_PER_THREAD * lanes];
  const groups = [Math.ceil(columns / width), Math.ceil(rows / height)];
  const k = new KernelBuilder('product', [side, side, 1]);
  const [a, b, product] = [k.buffer('f32', 'read'), k.buffer('f32', 'read'), k.buffer('f32', 'write')];
  const [tileA, tileB] = [k.local('f32', DEPTH_STEP * height), k.local('f32', DEPTH_STEP * width)];
  const [left, top] = [k.mul(k.group(0, groups[0]), width), k.mul(k.group(1, groups[1]), height)];
  const [ownLeft, ownTop] = [k.mul(k.thread(0), VECTORS_PER_THREAD * lanes), k.mul(k.thread(1), ROWS_PER_THREAD)];
  const thread = k.add(k.mul(k.thread(1), side), k.thread(0));
  const cells = laneList(ROWS_PER_THREAD).flatMap((row) =>
    laneList(VECTORS_PER_THREAD).map((vector) => ({ row, vector, sum: k.variable(k.constant('f32', 0, lanes)) })),
  );

  k.loop(0, depth, DEPTH_STEP, (start) => {
    const stage = (tile, span, origin, extent, load) =>
      k.loop(thread, tile.length, side * side, (at) => {
        const [step, across] = [k.add(start, k.div(at, span)), k.add(origin, k.rem(at, span))];
        k.store(tile, at, load(step, across, k.and(k.lt(step, depth), k.lt(across, extent))));
      });
    stage(tileA, height, top, rows, (step, row, mask) => k.load(a, k.add(k.mul(row, depth), step), { mask }));
    stage(tileB, width, left, columns, (step, column, mask) =>
      k.load(b, k.add(k.mul(step, columns), column), { mask }),
    );
    k.barrier();
    for (let step = 0; step < DEPTH_STEP; step++) {
      const fromA = laneList(ROWS_PER_THREAD).map((row) => k.load(tileA, ownTop, { offset: step * height + row }));
      const fromB = laneList(VECTORS_PER_THREAD).map((vector) =>
        k.load(tileB, ownLeft, { lanes, offset: step * width + vector * lanes }),
      );
      for (const { row, vector, sum } of cells) k.write(sum, k.fma(fromA[row], fromB[vector], k.read(sum)));
    }
    k.barrier();
  });

  for (const cell of cells) {
    const [row, column] = [k.add(k.add(top, ownTop), cell.row), k.add(k.add(left, ownLeft), cell.vector * lanes)];
    const [sum, position] = [k.read(cell.sum), k.add(k.mul(row, columns), column)];
    k.if(k.lt(row, rows), () => {
      const remaining = k.sub(columns, column);
      if (side === 1) return k.store(product, position, sum, { mask: k.firstLanes(remaining, lanes) });
      // Rows of any length leave vectors unaligned, which only the vector schedule allows.
      for (const lane of laneList(lanes)) {
        k.store(product, position, k.extract(sum, lane), { offset: lane, mask: k.lt(lane, remaining) });
      }
    });
  }
  return { kernel: k.finish(), groups };
}
