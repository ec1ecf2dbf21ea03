// Batch, layer, RMS and group normalisation, and the gradients of the first two.
import { formatShape, InvalidArgumentError } from '@tsdnn/core';
import { extent } from '@tsdnn/primitives/lowering';
import { map } from '../../nodes/create.js';
import type { Node, Sizes } from '../../nodes/node.js';
import { removeAxes, reshape } from '../../nodes/views.js';
import { perChannel } from '../../ops/contractions.js';
import { checkAxis } from '../../ops/definition.js';
import { axesFrom, mean, reduce, STATISTICS_OPS, scaleAndShift } from '../../ops/statistics.js';
import {
  attributes,
  channelsFirst,
  checkShapeOf,
  DATA_FORMAT,
  defineRecord,
  floats,
  inDataFormat,
  sizesOf,
} from './record.js';

type Axes = readonly number[];

const BATCH = { ...DATA_FORMAT, epsilon: attributes.number() };
const EPSILON = { epsilon: attributes.number(1e-5) };
const LAYER = { ...EPSILON, begin_norm_axis: attributes.integer(-1) };
const USE_AFFINE = { use_affine: attributes.flag(true) };
const KEEP_STATS = { keep_stats: attributes.flag(true) };

/** The normalised tensor, its mean and its variance. The last two keep `axes` with size 1. */
function normalizeWithStatistics(src: Node, axes: Axes, epsilon: number): Node[] {
  const center = mean(src, axes);
  const centered = map('sub', [src, center]);
  const variance = mean(map('square', [centered]), axes);
  return [map('div', [centered, map('sqrt', [map('add', [variance, epsilon])])]), center, variance];
}

/** The gradients of the source, the scale and the shift. Statistics are over `axes`, and a scale is shared by `shared`. */
function gradients(
  [src, gradient, center, variance, scale]: readonly Node[],
  axes: Axes,
  shared: Axes,
  epsilon: number,
): Node[] {
  checkShapeOf('diff_dst', gradient, src.shape);
  const factor = map('div', [1, map('sqrt', [map('add', [variance, epsilon])])]);
  const normalized = map('mul', [map('sub', [src, center]), factor]);
  const scaled = scaleAndShift(gradient, scale);
  const throughVariance = map('mul', [normalized, mean(map('mul', [scaled, normalized]), axes)]);
  const diffSrc = map('mul', [map('sub', [map('sub', [scaled, mean(scaled, axes)]), throughVariance]), factor]);
  const sums = [map('mul', [gradient, normalized]), gradient].map((terms) => reduce('sum', terms, shared));
  return [diffSrc, ...sums.map((sum) => reshape(sum, [extent.product(sum.shape)]))];
}

/** Parameters or statistics in `shape`, from any other with as many elements. */
function shaped(name: string, nodes: readonly Node[], shape: Sizes): Node[] {
  return nodes.map((node) => {
    if (extent.same(extent.product(node.shape), extent.product(shape))) return reshape(node, shape);
    throw new InvalidArgumentError(
      name,
      `expected the elements of ${formatShape(shape)}, got ${formatShape(node.shape)}`,
    );
  });
}

/** Checks that optional tensors are there just if an attribute says so. */
function checkPresence(name: string, isWanted: boolean, what: string, count: number, wanted: number): void {
  if (isWanted ? count >= wanted : count === 0) return;
  throw new InvalidArgumentError(name, `is ${isWanted}, so expected ${isWanted ? '' : 'no '}${what}`);
}

/** Layer and group normalisation of a tensor whose `axes` are last. */
function affineNormalization(
  [src, ...parameters]: readonly Node[],
  axes: Axes,
  parameterShape: Sizes,
  values: { readonly epsilon: number; readonly use_affine: boolean; readonly keep_stats: boolean },
  outputCount: number,
): Node[] {
  checkPresence('use_affine', values.use_affine, 'inputs gamma and beta', parameters.length, 2);
  checkPresence('keep_stats', values.keep_stats, 'outputs mean and variance', outputCount - 1, 2);
  const [normalized, ...statistics] = normalizeWithStatistics(src, axes, values.epsilon);
  const [scale, shift] = shaped('gamma and beta', parameters, parameterShape);
  return [scaleAndShift(normalized, scale, shift), ...statistics.map((statistic) => removeAxes(statistic, axes))];
}

function layerAxes(src: Node, { begin_norm_axis }: { readonly begin_norm_axis: number }): Axes {
  return axesFrom(src, checkAxis('begin_norm_axis', begin_norm_axis, src.shape.length));
}

function batchAxes({ shape }: Node): Axes {
  return [...shape.keys()].toSpliced(1, 1);
}

export const NORMALIZATION_RECORDS = {
  BatchNormInference: defineRecord({
    inputs: floats('src', 'gamma', 'beta', 'mean', 'variance'),
    outputs: floats('dst'),
    attributes: BATCH,
    lower: ([src, ...vectors], values) =>
      inDataFormat(STATISTICS_OPS.batchNorm.lower([channelsFirst(src, values), ...vectors], values), values),
  }),
  BatchNormForwardTraining: defineRecord({
    inputs: floats('src', 'mean', 'variance', 'gamma?', 'beta?'),
    outputs: floats('dst', 'running_mean', 'running_variance', 'batch_mean', 'batch_variance'),
    attributes: { ...BATCH, momentum: attributes.number(0.5) },
    lower([given, ...vectors], values) {
      const src = channelsFirst(given, values);
      const [, , scale, shift] = vectors.map((vector) => perChannel('statistics', vector, src.shape));
      const [normalized, ...statistics] = normalizeWithStatistics(src, batchAxes(src), values.epsilon);
      const batch = shaped('statistics', statistics, [src.shape[1]]);
      const running = batch.map((own, at) =>
        map('add', [map('mul', [vectors[at], values.momentum]), map('mul', [own, 1 - values.momentum])]),
      );
      return [inDataFormat(scaleAndShift(normalized, scale, shift), values), ...running, ...batch];
    },
  }),
  BatchNormTrainingBackward: defineRecord({
    inputs: floats('src', 'diff_dst', 'mean', 'variance', 'gamma?'),
    outputs: floats('diff_src', 'diff_gamma?', 'diff_beta?'),
    attributes: BATCH,
    lower(inputs, values) {
      const [src, gradient] = inputs.slice(0, 2).map((node) => channelsFirst(node, values));
      const vectors = inputs.slice(2).map((vector) => perChannel('statistics', vector, src.shape));
      const [diffSrc, ...sums] = gradients([src, gradient, ...vectors], batchAxes(src), batchAxes(src), values.epsilon);
      return [inDataFormat(diffSrc, values), ...sums];
    },
  }),
  LayerNorm: defineRecord({
    inputs: floats('src', 'gamma?', 'beta?'),
    outputs: floats('dst', 'mean?', 'variance?'),
    attributes: { ...LAYER, ...USE_AFFINE, ...KEEP_STATS },
    lower(inputs, values, outputs) {
      const axes = layerAxes(inputs[0], values);
      return affineNormalization(inputs, axes, inputs[0].shape.slice(axes[0]), values, outputs.length);
    },
  }),
  LayerNormBackward: defineRecord({
    inputs: floats('src', 'diff_dst', 'mean', 'variance', 'gamma?', 'beta?'),
    outputs: floats('diff_src', 'diff_gamma?', 'diff_beta?'),
    attributes: { ...LAYER, ...USE_AFFINE },
    lower([src, gradient, center, variance, ...parameters], values) {
      checkPresence('use_affine', values.use_affine, 'input gamma', parameters.length, 1);
      const axes = layerAxes(src, values);
      const rows = src.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
      const statistics = shaped('mean and variance', [center, variance], rows);
      const [scale] = shaped('gamma', parameters, src.shape.slice(axes[0]));
      return gradients(
        [src, gradient, ...statistics, scale],
        axes,
        [...src.shape.keys()].slice(0, axes[0]),
        values.epsilon,
      );
    },
  }),
  RMSNorm: defineRecord({
    inputs: floats('src', 'gamma?'),
    outputs: floats('dst'),
    attributes: LAYER,
    lower([src, ...parameters], values) {
      const [axis] = layerAxes(src, values);
      const operands = [src, ...shaped('gamma', parameters, src.shape.slice(axis))];
      return STATISTICS_OPS.layerNorm.lower(operands, { axis, epsilon: values.epsilon, rms: true });
    },
  }),
  GroupNorm: defineRecord({
    inputs: floats('src', 'gamma?', 'beta?'),
    outputs: floats('dst', 'mean?', 'variance?'),
    attributes: { ...DATA_FORMAT, ...EPSILON, ...USE_AFFINE, ...KEEP_STATS, groups: attributes.integer(undefined, 1) },
    lower([given, ...parameters], values, outputs) {
      const src = channelsFirst(given, values);
      const [{ groups }, [batch, channels, ...sizes]] = [values, sizesOf(src)];
      if (channels % groups !== 0) {
        throw new InvalidArgumentError('groups', `expected a divisor of the ${channels} channels, got ${groups}`);
      }
      const grouped = reshape(src, [batch, groups, channels / groups, ...sizes]);
      const shape = [groups, channels / groups, ...sizes.map(() => 1)];
      const axes = axesFrom(grouped, 2);
      const [dst, ...statistics] = affineNormalization([grouped, ...parameters], axes, shape, values, outputs.length);
      return [inDataFormat(reshape(dst, src.shape), values), ...statistics];
    },
  }),
};
