// The rare way through a map that has a recourse. It is made of plain loops, so that it adds little to the kernel.
import type { Value } from '@tsdnn/kernel';
import { sumLanes } from '../../math/powers.js';
import { RESULT } from '../../problem/expression.js';
import type { Recourse } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import { type Point, Tile, type Vectorization } from '../tile.js';

/** So far below overflow that values beside the doubted ones are finite too, however much of them cancelled. */
const LARGEST_TRUSTED = 2 ** 64;

/** Parts that cancel to within this share of their magnitudes stand for a zero, which makes NaN of an infinity. */
const ROUNDING_SHARE = 2 ** -21;

/** One vector of a map's points. */
export interface VectorPlace {
  readonly origin: readonly Value[];
  readonly vector: Vectorization;
  readonly mask: Value | undefined;
}

/** Builds `store` for where `point` can be trusted, and the recourse for elsewhere. */
export function withRecourse(
  context: KernelContext,
  recourse: Recourse,
  place: VectorPlace,
  point: Point,
  store: () => void,
): void {
  const { builder } = context;
  const doubts = point.evaluate(recourse.doubt);
  const doubt = doubts.lanes === 1 ? doubts : builder.extract(sumLanes(builder, doubts), 0);
  builder.if(builder.lt(doubt, LARGEST_TRUSTED), store, () => storePlainSums(context, recourse, place));
}

function storePlainSums(context: KernelContext, recourse: Recourse, { origin, vector, mask }: VectorPlace): void {
  const { builder } = context;
  const { outputs, terms, parts } = recourse;
  const { lanes } = vector;
  const zero = builder.constant(context.float, 0, lanes);
  const column = new Tile(context, origin).at().evaluate(recourse.column);
  const panel = builder.div(column, recourse.panelWidth);
  const [anyOutput, anyTerm, anyPart] = [outputs, terms, parts].map((sizes) => sizes.map(() => context.extent(0)));
  const pointAt = (output: Value[], term: Value[], part: Value[]): Point =>
    new Tile(context, [...origin, ...output, ...term, ...part, panel], vector).at({}, { mask });
  const countOf = (sizes: readonly number[]): number => sizes.reduce((count, size) => count * size);
  const forEach = (sizes: readonly number[], body: (coordinates: Value[], place: Value) => void): void =>
    builder.loop(0, countOf(sizes), 1, (at) => body(context.unflatten(at, sizes), builder.mul(at, lanes)));

  const rightAt = (term: Value[]): Value => {
    const [total, magnitudes] = [builder.variable(zero), builder.variable(zero)];
    forEach(parts, (part) => {
      const value = pointAt(anyOutput, term, part).evaluate(recourse.rightPart);
      builder.write(total, builder.add(builder.read(total), value));
      builder.write(magnitudes, builder.add(builder.read(magnitudes), builder.abs(value)));
    });
    const right = builder.read(total);
    const isZero = builder.lt(builder.abs(right), builder.mul(builder.read(magnitudes), ROUNDING_SHARE));
    return builder.select(isZero, zero, right);
  };

  const sums = builder.local(context.float, countOf(outputs) * lanes);
  forEach(outputs, (_, place) => builder.store(sums, place, zero));
  forEach(terms, (term) => {
    const right = rightAt(term);
    forEach(outputs, (output, place) => {
      const left = pointAt(output, term, anyPart).evaluate(recourse.left);
      builder.store(sums, place, builder.fma(left, right, builder.load(sums, place, { lanes })));
    });
  });
  forEach(outputs, (output, place) => {
    const point = pointAt(output, anyTerm, anyPart).define(RESULT, builder.load(sums, place, { lanes }));
    for (const store of recourse.stores) point.store(store);
  });
}
