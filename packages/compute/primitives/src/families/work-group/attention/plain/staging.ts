// The local memory through which the plain attention kernel takes one run of a sum at a time.
import { type LocalBuffer, laneList, type Value } from '@tsdnn/kernel/lean';
import { accessOf, axisOf, type InnerAxis } from '../../../../problem/attention.js';
import type { Expression } from '../../../../problem/expression.js';
import type { MapProblem } from '../../../../problem/problem.js';
import { SCALAR } from '../../../tile.js';
import { vectorAlong } from '../../contiguity.js';
import { WIDEST_LANES } from '../../device.js';
import type { Place } from '../../group-context.js';
import type { AttentionContext } from '../row-block.js';
import { SHARERS } from './tiling.js';

/** One factor of a product. In local memory it has a line of `width` elements for each step of the run. */
export interface StagedFactor {
  readonly element: Expression;
  readonly summed: InnerAxis;
  readonly width: number;
  readonly pitch: number;
  readonly start: number;
  stepAt(step: Value): Place;
  placeAt(inLine: Value): Place;
}

/** Outside the tensors are zeros. All loads come before the first store. */
export function stage(
  context: AttentionContext,
  batch: Place,
  local: LocalBuffer,
  factors: readonly StagedFactor[],
): void {
  const { builder, problem, threads } = context;
  const stores = factors.flatMap(({ element, summed, width, pitch, start, stepAt, placeAt }) => {
    const access = accessOf(element);
    const share = (SHARERS * width) / threads;
    const copy: MapProblem = {
      family: 'map',
      axes: problem.axes,
      stores: [{ value: element, target: problem.stores[0].target }],
    };
    const inner = axisOf(problem, summed === 'depth' ? 'depth' : 'column');
    const vector = access ? vectorAlong(copy, inner, access, Math.min(WIDEST_LANES, share)) : SCALAR;
    const { lanes } = vector;
    // Neighbouring threads go the way that memory does.
    const followsSum = lanes > 1 ? summed === 'depth' : access?.address.coefficients[axisOf(problem, summed)] === 1;
    return laneList(share / lanes).flatMap((turn) => {
      const [line, piece] = context.cell(turn, (followsSum ? SHARERS : width) / lanes);
      const [step, at] = followsSum ? [builder.mul(piece, lanes), line] : [line, builder.mul(piece, lanes)];
      const value = builder.splat(context.pointAt([batch, stepAt(step), placeAt(at)], vector).evaluate(element), lanes);
      const index = builder.add(builder.mul(step, pitch), at);
      if (!followsSum) return [{ index, value, offset: start }];
      return laneList(lanes).map((lane) => ({
        index,
        value: builder.extract(value, lane),
        offset: start + lane * pitch,
      }));
    });
  });
  for (const { index, value, offset } of stores) builder.store(local, index, value, { offset });
}
