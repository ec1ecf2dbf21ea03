// The references of the graph's reductions, softmax and normalisations.
import type { LogicalAttributes } from '@tsdnn/graph';
import * as reference from '@tsdnn/reference';
import { coordinatesOf, indexOf, type Reference, type Tensor } from '@tsdnn/reference';
import {
  axesOf,
  channelsFirst,
  inDataFormat,
  type OpReference,
  type ReferenceTable,
  reshaped,
} from './reference-tools.js';

function reduction(algorithm: reference.ReductionAlgorithm, p?: number): OpReference<LogicalAttributes<'ReduceSum'>> {
  return ([src], { axes, keep_dims }) => {
    const isReduced = (axis: number): boolean => axes.includes(axis) || axes.includes(axis - src.shape.length);
    const shape = src.shape.map((size, axis) => (isReduced(axis) ? 1 : size));
    const result = reference.reduction({ algorithm, p, src, dst: { shape } });
    return keep_dims
      ? result
      : reshaped(
          result,
          shape.filter((_, axis) => !isReduced(axis)),
        );
  };
}

/** An element less its log-softmax is the logarithm of its row's sum of exponentials. The largest loses least. */
function logSumExp(src: Tensor, axis: number): Reference {
  const logarithms = reference.softmax({ src, axis, algorithm: 'log' });
  const shape = src.shape.with(axis, 1);
  const at: Reference['at'] = (row) => {
    const start = coordinatesOf(shape, row);
    const indices = Array.from({ length: src.shape.at(axis) ?? 0 }, (_, step) =>
      indexOf(src.shape, start.with(axis, step)),
    );
    const largest = indices.reduce((best, index) => (src.data[index] > src.data[best] ? index : best));
    if (src.data[largest] === -Infinity) return { value: -Infinity, tolerance: 0 };
    const { value, tolerance } = logarithms.at(largest);
    return { value: src.data[largest] - value, tolerance: tolerance * (1 + Math.abs(src.data[largest])) };
  };
  return { shape, at };
}

/** With the normalised axes as one. */
function asRows(tensor: Tensor, { begin_norm_axis }: { readonly begin_norm_axis: number }): Tensor {
  return reshaped(tensor, [...tensor.shape.slice(0, begin_norm_axis), -1]);
}

export const STATISTICS_REFERENCES: ReferenceTable = {
  ReduceL1: reduction('norm_lp_power_p_sum', 1),
  ReduceL2: reduction('norm_lp_sum', 2),
  ReduceMax: reduction('max'),
  ReduceMean: reduction('mean'),
  ReduceMin: reduction('min'),
  ReduceProd: reduction('mul'),
  ReduceSum: reduction('sum'),
  BiasAddBackward([gradient], format, results) {
    const src = channelsFirst(gradient, format);
    return reduction('sum')([src], { axes: axesOf(src).toSpliced(1, 1), keep_dims: false }, results);
  },
  SoftMax: ([src], { axis, mode }) => [
    reference.softmax({ src, axis, algorithm: mode === 'none' ? 'accurate' : 'accurate_inf_as_zero' }),
    logSumExp(src, axis),
  ],
  LogSoftmax: ([src], { axis }) => reference.softmax({ src, axis, algorithm: 'log' }),
  SoftMaxBackward: ([diffDst, dst], { axis }) => reference.softmaxBackward({ dst, diffDst, axis }),
  LogSoftmaxBackward: ([diffDst, dst], { axis }) => reference.softmaxBackward({ dst, diffDst, axis, algorithm: 'log' }),
  BatchNormInference([given, scale, shift, mean, variance], values) {
    const [src, { epsilon }] = [channelsFirst(given, values), values];
    return inDataFormat(
      reference.batchNorm({ src, scale, shift, mean, variance, epsilon, globalStats: true }).dst,
      values,
    );
  },
  BatchNormForwardTraining([given, oldMean, oldVariance, scale, shift], values) {
    const { epsilon, momentum } = values;
    const { dst, mean, variance } = reference.batchNorm({ src: channelsFirst(given, values), scale, shift, epsilon });
    const running = (own: Reference, old: Tensor): Reference =>
      reference.withPostOps(own, [
        { kind: 'eltwise', algorithm: 'linear', alpha: 1 - momentum },
        { kind: 'sum', scale: momentum, dst: old },
      ]);
    return [inDataFormat(dst, values), running(mean, oldMean), running(variance, oldVariance), mean, variance];
  },
  BatchNormTrainingBackward([given, gradient, mean, variance, scale], values) {
    const [src, diffDst] = [given, gradient].map((tensor) => channelsFirst(tensor, values));
    const all = reference.batchNormBackward({ src, diffDst, mean, variance, scale, epsilon: values.epsilon });
    return [inDataFormat(all.diffSrc, values), all.diffScale, all.diffShift];
  },
  LayerNorm([src, scale, shift], values) {
    const all = reference.layerNormWithStatistics({ src: asRows(src, values), scale, shift, epsilon: values.epsilon });
    return [reshaped(all.dst, src.shape), all.mean, all.variance];
  },
  LayerNormBackward([given, gradient, mean, variance, scale], values) {
    const [src, diffDst] = [given, gradient].map((tensor) => asRows(tensor, values));
    const all = reference.layerNormBackward({ src, diffDst, mean, variance, scale, epsilon: values.epsilon });
    return [reshaped(all.diffSrc, given.shape), all.diffScale, all.diffShift];
  },
  RMSNorm: ([src, scale], values) =>
    reshaped(reference.layerNorm({ src: asRows(src, values), scale, epsilon: values.epsilon, rms: true }), src.shape),
  GroupNorm([src, scale, shift], values) {
    const { groups, epsilon } = values;
    const all = reference.groupNorm({ src: channelsFirst(src, values), scale, shift, groups, epsilon });
    return [inDataFormat(all.dst, values), all.mean, all.variance];
  },
};
