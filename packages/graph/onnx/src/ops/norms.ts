// Importers of the normalisations and losses that graphs have no op for.
import type { Value } from '@tsdnn/graph';
import {
  applyOp,
  cast,
  checkAxes,
  checkAxis,
  checkRank,
  floats,
  indices,
  map,
  mean,
  type Node,
  normalize,
  optional,
  perChannel,
  reduce,
  removeAxes,
  reshape,
  scalar,
  scaleAndShift,
} from '@tsdnn/graph/lowering';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { add, div, expectShape, filled, flat, mul, ones, partOf, select, sub } from './nodes.js';

/** What ONNX's own definition of MeanVarianceNormalization adds to the deviation. */
const DEVIATION_EPSILON = 1e-9;

/** The mean, and the mean square about it or else about zero. The axes stay with size 1. */
function momentsOf(x: Node, axes: readonly number[], isCentered = true): Node[] {
  const center = mean(x, axes);
  return [center, mean(map('square', [isCentered ? sub(x, center) : x]), axes)];
}

/** Gives the result, the mean unless it is `rms`, and the reciprocal of the deviation. */
export function layerNorm(node: OnnxNode, operands: OnnxNode['inputs'], rms: boolean, fallback = 1e-5): Value[] {
  node.ignore('stash_type');
  const [axis, epsilon] = [node.integer('axis') ?? -1, node.float('epsilon') ?? fallback];
  const result = node.op('layerNorm', operands, { axis, epsilon, rms });
  const statistics = ([x]: readonly Node[]): Node[] => {
    const axes = [...x.shape.keys()].slice(checkAxis('axis', axis, x.shape.length));
    const [center, variance] = momentsOf(x, axes, !rms);
    return [center, div(1, map('sqrt', [add(variance, epsilon)]))];
  };
  const extras = node.lower([floats('x')], statistics, { types: ['f32', 'f32'], operands: [operands[0]] });
  return [result, ...extras.slice(Number(rms))];
}

/** In training mode it takes the batch's own statistics, and also gives the running ones after this batch. */
function batchNorm(node: OnnxNode): Value | Value[] {
  const [epsilon, momentum] = [node.float('epsilon'), node.float('momentum') ?? 0.9];
  if (!node.flag('spatial', true)) node.refuse('spatial = 0');
  // Before opset 14, it is the number of outputs that tells the mode.
  const isTraining = node.opset < 14 ? node.outputCount > 1 : node.flag('training_mode');
  if (!isTraining) return node.op('batchNorm', node.inputs, { epsilon });
  const statistics = ([x]: readonly Node[]): Node[] => {
    checkRank('X', x, 2);
    return momentsOf(x, [...x.shape.keys()].toSpliced(1, 1)).map(flat);
  };
  const own = node.lower([floats('X')], statistics, { types: ['f32', 'f32'], operands: [node.input(0)] });
  const running = own.map((value, at) =>
    node.op('add', [node.op('mul', [node.input(3 + at), momentum]), node.op('mul', [value, 1 - momentum])]),
  );
  return [node.op('batchNorm', [...node.inputs.slice(0, 3), ...own], { epsilon }), ...running];
}

/** Before opset 21, the scale and the bias have an element for each group. */
function groupNorm(node: OnnxNode): Value[] {
  node.ignore('stash_type');
  const [groups, epsilon] = [node.size('num_groups'), node.float('epsilon') ?? 1e-5];
  return node.lower(['x', 'scale', 'bias'].map(floats), ([x, ...vectors]) => {
    checkRank('x', x, 2);
    const [batch, , ...sizes] = x.shape;
    const grouped = reshape(x, [batch, groups, partOf('x', x, 1, groups), ...sizes]);
    const [scale, bias] = vectors.map((vector) =>
      node.opset < 21
        ? perChannel('scale and bias', vector, grouped.shape)
        : reshape(perChannel('scale and bias', vector, x.shape), [...grouped.shape.slice(1, 3), ...ones(sizes.length)]),
    );
    return reshape(
      scaleAndShift(normalize(grouped, [...grouped.shape.keys()].slice(2), epsilon), scale, bias),
      x.shape,
    );
  });
}

/** The `p`-norm over `axes`, which stay with size 1. */
export function lpNorm(x: Node, axes: readonly number[], p: number): Node {
  if (p === 1) return reduce('sum', map('abs', [x]), axes);
  if (p === 2) return map('sqrt', [reduce('sum', map('square', [x]), axes)]);
  return map('power', [reduce('sum', map('power', [map('abs', [x]), p]), axes), 1 / p]);
}

function lpNormalization(node: OnnxNode): Value[] {
  const [axis, p] = [node.integer('axis') ?? -1, node.size('p', 2)];
  return node.lower([floats('input')], ([x]) => {
    const norm = lpNorm(x, [checkAxis('axis', axis, x.shape.length)], p);
    return div(x, select(map('eq', [norm, 0]), 1, norm));
  });
}

function meanVarianceNormalization(node: OnnxNode): Value[] {
  const listed = node.integers('axes') ?? [0, 2, 3];
  return node.lower([floats('x')], ([x]) => {
    const [center, variance] = momentsOf(x, checkAxes(listed, x.shape.length));
    return div(sub(x, center), add(map('sqrt', [variance]), DEVIATION_EPSILON));
  });
}

/** The negative log likelihood. With `fromScores`, the log probabilities are worked out, and are the second output. */
function likelihoodLoss(fromScores: boolean): Importer {
  return (node) => {
    const [reduction, ignored] = [node.choice('reduction', ['mean', 'none', 'sum']), node.integer('ignore_index')];
    const logs = fromScores ? node.op('softmax', [node.input(0)], { axis: 1, log: true }) : node.input(0);
    const lower = ([x, target, weights]: readonly Node[]): Node => {
      checkRank('input', x, 2);
      const labels = cast(expectShape('target', target, x.shape.toSpliced(1, 1)), 's64');
      const counts = ignored === undefined ? scalar(1, 'boolean') : map('ne', [labels, ignored]);
      const classes = select(counts, labels, 0);
      const picked = removeAxes(applyOp('gatherElements', [x, reshape(classes, x.shape.with(1, 1))], { axis: 1 }), [1]);
      const listed = weights && applyOp('gather', [expectShape('weight', weights, [x.shape[1]]), classes]);
      const weight = select(counts, listed ?? filled(1, 'f32', labels.shape), 0);
      const losses = select(counts, mul(mul(picked, -1), weight), 0);
      if (reduction === 'none') return losses;
      const total = (terms: Node): Node => reshape(reduce('sum', terms, [...labels.shape.keys()]), []);
      return reduction === 'sum' ? total(losses) : div(total(losses), total(weight));
    };
    const schema = [floats('input'), indices('target'), optional(floats('weight'))];
    const [loss] = node.lower(schema, lower, { operands: node.inputs.with(0, logs) });
    return fromScores ? [loss, logs] : loss;
  };
}

export const NORM_IMPORTERS: Importers = {
  BatchNormalization: batchNorm,
  GroupNormalization: groupNorm,
  LayerNormalization: (node) => layerNorm(node, node.inputs, false),
  LpNormalization: lpNormalization,
  MeanVarianceNormalization: meanVarianceNormalization,
  NegativeLogLikelihoodLoss: likelihoodLoss(false),
  RMSNormalization: (node) => layerNorm(node, node.inputs, true)[0],
  // ONNX Runtime keeps this op of its own in the default domain.
  SimplifiedLayerNormalization: (node) => layerNorm(node, node.inputs, true),
  SoftmaxCrossEntropyLoss: likelihoodLoss(true),
};
