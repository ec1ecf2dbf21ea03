// What attention stores once for each row.
import type { Value } from '@tsdnn/kernel/lean';
import { nodesOf } from '../../../problem/expression.js';
import type { Store } from '../../../problem/problem.js';
import type { Point } from '../../tile.js';

/** Gives the reductions in `stores` their values at a row's point. */
export function withStatistics(point: Point, stores: readonly Store[], largest: Value, total: Value): Point {
  for (const node of nodesOf(stores.map((store) => store.value))) {
    if (node.kind === 'reduce') point.define(node, node.combiner === 'max' ? largest : total);
  }
  return point;
}
