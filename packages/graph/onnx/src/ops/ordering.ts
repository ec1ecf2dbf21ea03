// Importers of the ops that rank elements or accumulate them in order.
import { checkInteger, type DataType, InvalidArgumentError } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  applyOp,
  cast,
  checkAxis,
  floats,
  isEmpty,
  knownIntegers,
  map,
  type Node,
  reduce,
  removeAxes,
  reshape,
  runningTotals,
  slice,
  sortedOrder,
} from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { misfit, numberOf, numbers, padded, positionsAlong, reversed, select } from './nodes.js';

/** Up to here f32 holds every position, and reductions of it are vectorised. */
const LARGEST_EXACT_FLOAT = 2 ** 24;

/** Both f32 and s64 hold it. */
const BEYOND_ALL_POSITIONS = 2 ** 52;

/** The position of the first or last extremum, or of a NaN. The axis stays with size 1. */
export function extremePosition(x: Node, axis: number, extremum: 'max' | 'min', takesLast = false): Node {
  if (isEmpty([x.shape[axis]])) throw misfit('data', x, `elements along axis ${axis}`);
  const dtype: DataType = extent.isAtMost(x.shape[axis], LARGEST_EXACT_FLOAT) ? 'f32' : 's64';
  const isBest = map('eq', [x, reduce(extremum, x, [axis])]);
  const counts = x.dtype === 'f32' ? map('or', [isBest, map('ne', [x, x])]) : isBest;
  const positions = select(counts, positionsAlong(x.shape, axis, dtype), takesLast ? 0 : BEYOND_ALL_POSITIONS);
  return cast(reduce(takesLast ? 'max' : 'min', positions, [axis]), 's64');
}

function argExtremum(extremum: 'max' | 'min'): Importer {
  return (node) => {
    const [given, keepsAxis] = [node.integer('axis') ?? 0, node.flag('keepdims', true)];
    const takesLast = node.flag('select_last_index');
    const lower = ([x]: readonly Node[]): Node => {
      const axis = checkAxis('axis', given, x.shape.length);
      return removeAxes(extremePosition(x, axis, extremum, takesLast), keepsAxis ? [] : [axis]);
    };
    return node.lower([numbers('data')], lower, { types: ['s64'] });
  };
}

/** Before opset 13, the input counts as a matrix whose rows start at the axis. */
function hardmax(node: OnnxNode): Value[] {
  const isFlattened = node.opset < 13;
  const given = node.integer('axis') ?? (isFlattened ? 1 : -1);
  return node.lower([floats('input')], ([x]) => {
    if (isEmpty(x.shape)) return x;
    const rows = isFlattened ? applyOp('flatten', [x], { axis: given }) : x;
    const axis = isFlattened ? 1 : checkAxis('axis', given, x.shape.length);
    const isBest = map('eq', [positionsAlong(rows.shape, axis, 's64'), extremePosition(rows, axis, 'max')]);
    return reshape(cast(isBest, 'f32'), x.shape);
  });
}

function topK(node: OnnxNode): Value[] {
  node.ignore('sorted');
  const [given, descending, listed] = [node.integer('axis') ?? -1, node.flag('largest', true), node.integer('k')];
  const lower = ([x, k]: readonly Node[]): Node[] => {
    const axis = checkAxis('axis', given, x.shape.length);
    const count = checkInteger('k', numberOf('k', k), 0);
    if (!extent.isAtMost(count, x.shape[axis])) {
      throw new InvalidArgumentError('k', `cannot take ${count} of ${x.shape[axis]} elements`);
    }
    const order = sortedOrder(x, axis, descending, count);
    return [applyOp('gatherElements', [x, order], { axis }), cast(order, 's64')];
  };
  const operands = [node.input(0), listed ?? node.input(1)];
  return node.lower([numbers('x'), knownIntegers('k')], lower, { types: [node.input(0).dtype, 's64'], operands });
}

function cumulative(combiner: 'sum' | 'mul'): Importer {
  return (node) => {
    const [isExclusive, isReversed] = [node.flag('exclusive'), node.flag('reverse')];
    return node.lower([numbers('x'), knownIntegers('axis')], ([x, given]) => {
      const axis = checkAxis('axis', numberOf('axis', given), x.shape.length);
      if (isEmpty(x.shape)) return x;
      const turn = (tensor: Node): Node => (isReversed ? reversed(tensor, axis) : tensor);
      const size = x.shape[axis];
      const totals = runningTotals(combiner, turn(x), axis);
      if (!isExclusive) return turn(totals);
      return turn(padded(slice(totals, axis, 0, extent.subtract(size, 1)), axis, size, Number(combiner === 'mul'), 1));
    });
  };
}

export const ORDERING_IMPORTERS: Importers = {
  ArgMax: argExtremum('max'),
  ArgMin: argExtremum('min'),
  CumProd: cumulative('mul'),
  CumSum: cumulative('sum'),
  Hardmax: hardmax,
  TopK: topK,
};
