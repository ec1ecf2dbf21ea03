// Attention with wide values: their columns are cut into parts for several groups, each of which works out the scores.
import { type Attention, axisOf, sizeAlong } from '../../../problem/attention.js';
import * as extent from '../../../problem/extent.js';
import { alwaysHolds, identityIndices, linear } from '../../../problem/linear.js';
import { type Axis, axesWith, rewriteStores, spaceOf } from '../../../problem/problem.js';
import { Rewriter } from '../../../problem/rewriter.js';

/** For attention without statistics or a `weight`. The parts are its last `kept` axis, so that they share cached keys. */
export function splitColumns(attention: Attention, chunk: number): Attention {
  const [part, column] = [axesWith(attention, 'kept').length, 1 + axisOf(attention, 'column')];
  const columns = sizeAlong(attention, 'column');
  const axes: Axis[] = attention.axes.toSpliced(part, 0, { size: extent.ceilDivide(columns, chunk), role: 'kept' });
  axes[column] = { ...axes[column], size: chunk };
  const rank = axes.length;
  const whole = { position: linear(rank, { [part]: chunk, [column]: 1 }), limit: columns };
  const coordinates = identityIndices(rank).with(column, whole.position).toSpliced(part, 1);
  const scoring = Rewriter.into(rank, coordinates);
  const weighing = Rewriter.into(rank, coordinates, [], alwaysHolds(whole, spaceOf({ axes })) ? [] : [whole]);
  return {
    ...attention,
    axes,
    query: scoring.expression(attention.query),
    key: scoring.expression(attention.key),
    score: scoring.expression(attention.score),
    ...(attention.factor && { factor: scoring.expression(attention.factor) }),
    value: weighing.expression(attention.value),
    stores: rewriteStores(attention.stores, weighing),
  };
}
