// Importers of Resize, and of Upsample before it.
import { resizeCoordinates, resizeRoundings, type Value } from '@tsdnn/graph';
import type { Importers, OnnxNode } from '../node.js';

/** The form before opset 11, which has scales only. */
function upsample(node: OnnxNode): Value {
  const listed = node.floats('scales');
  const scales = listed
    ? node.scope.constant({ shape: [listed.length], data: Float32Array.from(listed) })
    : node.input(1);
  const algorithm = node.choice('mode', ['nearest', 'linear']);
  return node.op('resize', [node.input(0), scales], { algorithm, coordinates: 'asymmetric', rounding: 'floor' });
}

function resize(node: OnnxNode): Value {
  if (node.flag('antialias')) node.refuse('antialias');
  // Like the region of interest, it serves only tf_crop_and_resize, which is refused.
  node.ignore('extrapolation_value');
  const [, , scales, sizes] = node.inputs;
  return node.op('resize', [node.input(0), scales, sizes, node.integersOrInput('axes', node.inputs.length)], {
    algorithm: node.choice('mode', ['nearest', 'linear', 'cubic']),
    coordinates: node.choice('coordinate_transformation_mode', resizeCoordinates),
    rounding: node.choice('nearest_mode', resizeRoundings),
    cubicCoefficient: node.float('cubic_coeff_a'),
    excludeOutside: node.flag('exclude_outside'),
    fit: node.choice('keep_aspect_ratio_policy', ['stretch', 'not_larger', 'not_smaller']),
  });
}

export const RESIZE_IMPORTERS: Importers = {
  Resize: (node) => (node.opset < 11 ? upsample(node) : resize(node)),
  Upsample: upsample,
};
