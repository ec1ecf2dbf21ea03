// Attention with few rows, as in decoding: its keys are cut into parts for several groups, whose results a reduction weighs.
import { type Attention, axisOf, sizeAlong } from '../../../problem/attention.js';
import { apply, type Expression, load, nodesOf, position, RESULT, reduce } from '../../../problem/expression.js';
import * as extent from '../../../problem/extent.js';
import { identityIndices, linear } from '../../../problem/linear.js';
import { type Axis, axesWith, type ReduceProblem, rewriteStores } from '../../../problem/problem.js';
import { Rewriter } from '../../../problem/rewriter.js';
import { type TemporaryFactory, temporaryOver } from '../../split.js';
import { variesAlong } from './scores.js';

/** For attention without statistics or a `weight`. Each part is a multiple of `unit` keys. */
export function splitKeys(
  attention: Attention,
  parts: number,
  unit: number,
  temporary: TemporaryFactory,
): [Attention, ReduceProblem] {
  const keys = sizeAlong(attention, 'key');
  const chunk = extent.multiply(extent.ceilDivide(keys, parts * unit), unit);
  // The parts are a new first axis.
  const [key, depth, column] = (['key', 'depth', 'column'] as const).map((inner) => 1 + axisOf(attention, inner));
  const axes = [{ size: parts, role: 'kept' } as const, ...attention.axes].with(key, { size: chunk, role: 'reduced' });
  const rank = axes.length;
  const whole = linear(rank, { 0: chunk, [key]: 1 });
  const coordinates = identityIndices(rank).with(key, whole).slice(1);
  const moved = (expression: Expression): Expression => {
    const unbounded = Rewriter.into(rank, coordinates);
    const fixed = nodesOf([expression])
      .filter((node) => !variesAlong(node, key - 1))
      .map((node) => [node, unbounded.expression(node)] as const);
    return Rewriter.into(rank, coordinates, fixed, [{ position: whole, limit: keys }]).expression(expression);
  };

  const rows = axesWith({ axes }, 'kept', 'row').filter((axis) => axis < key);
  const [results, largests, totals] = [[...rows, column], rows, rows].map((along) =>
    temporaryOver(axes, along, temporary),
  );
  const exists = apply('lt', [position(whole), position(linear(rank, {}, keys))]);
  const inParts: Attention = {
    ...attention,
    axes,
    query: moved(attention.query),
    key: moved(attention.key),
    value: moved(attention.value),
    score: apply('select', [exists, moved(attention.score), -Infinity]),
    ...(attention.factor && { factor: moved(attention.factor) }),
    zeroWhenUndefined: true,
    stores: [
      { value: RESULT, target: results },
      { value: reduce('max', RESULT), target: largests },
      { value: reduce('sum', RESULT), target: totals },
    ],
  };

  const largest = reduce('max', load(largests));
  const shift = apply('select', [apply('eq', [largest, -Infinity]), 0, largest]);
  const share = apply('mul', [apply('exp', [apply('sub', [load(largests), shift])]), load(totals)]);
  const total = reduce('sum', share);
  const mean = apply('div', [reduce('sum', apply('mul', [share, load(results)])), total]);
  const result = attention.zeroWhenUndefined ? apply('select', [apply('lt', [0, total]), mean, 0]) : mean;
  const combining: ReduceProblem = {
    family: 'reduce',
    axes: axes.map(
      ({ size }, axis): Axis => ({
        size: axis === key || axis === depth ? 1 : size,
        role: axis === 0 ? 'reduced' : 'kept',
      }),
    ),
    stores: rewriteStores(attention.stores, Rewriter.into(rank, identityIndices(rank).slice(1), [[RESULT, result]])),
  };
  return [inParts, combining];
}
