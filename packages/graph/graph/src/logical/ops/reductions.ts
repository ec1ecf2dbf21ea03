// Reductions, and softmax in both directions.
import { LARGEST_FLOAT } from '@tsdnn/primitives/lowering';
import { map } from '../../nodes/create.js';
import type { Node } from '../../nodes/node.js';
import { removeAxes } from '../../nodes/views.js';
import { checkAxes, checkAxis } from '../../ops/definition.js';
import { mean, reduce, STATISTICS_OPS } from '../../ops/statistics.js';
import {
  attributes,
  checkShapeOf,
  defineRecord,
  floats,
  type OpRecord,
  runtimeShape,
  type ValuesOf,
} from './record.js';

const REDUCTION = { axes: attributes.integers(undefined, []), keep_dims: attributes.flag(false) };

function reduction(combine: (src: Node, axes: readonly number[]) => Node): OpRecord<ValuesOf<typeof REDUCTION>> {
  return {
    inputs: [...floats('src'), runtimeShape('axes')],
    outputs: floats('dst'),
    attributes: REDUCTION,
    lower([src], values): Node {
      const axes = checkAxes(values.axes, src.shape.length);
      const result = combine(src, axes);
      return values.keep_dims ? result : removeAxes(result, axes);
    },
  };
}

function softmaxGradient(
  defaultAxis: number,
  differentiate: (gradient: Node, dst: Node, sumOf: (terms: Node) => Node) => Node,
): OpRecord<{ axis: number }> {
  return {
    inputs: floats('diff_dst', 'dst'),
    outputs: floats('diff_src'),
    attributes: { axis: attributes.integer(defaultAxis) },
    lower([gradient, dst], { axis }): Node {
      const axes = [checkAxis('axis', axis, dst.shape.length)];
      return differentiate(checkShapeOf('diff_dst', gradient, dst.shape), dst, (terms) => reduce('sum', terms, axes));
    },
  };
}

export const REDUCTION_RECORDS = {
  ReduceL1: reduction((src, axes) => reduce('sum', map('abs', [src]), axes)),
  ReduceL2: reduction((src, axes) => map('sqrt', [reduce('sum', map('square', [src]), axes)])),
  ReduceMax: reduction((src, axes) => reduce('max', src, axes)),
  ReduceMean: reduction(mean),
  ReduceMin: reduction((src, axes) => reduce('min', src, axes)),
  ReduceProd: reduction((src, axes) => reduce('mul', src, axes)),
  ReduceSum: reduction((src, axes) => reduce('sum', src, axes)),
  /** `stats` is the logarithm of the sum of exponentials, from which a backward pass makes the result again. */
  SoftMax: defineRecord({
    inputs: floats('src'),
    outputs: floats('dst', 'stats?'),
    attributes: { axis: attributes.integer(1), mode: attributes.choice(['none', 'inf_as_zero'], 'none') },
    lower([src], { axis, mode }) {
      const axes = [checkAxis('axis', axis, src.shape.length)];
      const largest = reduce('max', src, axes);
      // A row of -∞ then has a sum of 0, and any other a sum of at least 1. So the guard costs nothing for each element.
      const shift = mode === 'none' ? largest : map('max', [largest, -LARGEST_FLOAT]);
      const grown = map('exp', [map('sub', [src, shift])]);
      const sum = reduce('sum', grown, axes);
      const divisor = mode === 'none' ? sum : map('max', [sum, 1]);
      return [map('mul', [grown, map('div', [1, divisor])]), map('add', [shift, map('log', [sum])])];
    },
  }),
  LogSoftmax: defineRecord({
    inputs: floats('src'),
    outputs: floats('dst'),
    attributes: { axis: attributes.integer(-1) },
    lower: (inputs, { axis }) => STATISTICS_OPS.softmax.lower(inputs, { axis, log: true, throughLastAxis: false }),
  }),
  SoftMaxBackward: softmaxGradient(1, (gradient, dst, sumOf) =>
    map('mul', [map('sub', [gradient, sumOf(map('mul', [gradient, dst]))]), dst]),
  ),
  LogSoftmaxBackward: softmaxGradient(-1, (gradient, dst, sumOf) =>
    map('sub', [gradient, map('mul', [map('exp', [dst]), sumOf(gradient)])]),
  ),
};
