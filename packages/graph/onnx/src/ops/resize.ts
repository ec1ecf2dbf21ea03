// Importers of Resize, and of Upsample before it.
import type { Value } from '@tsdnn/graph';
import { resizeCoordinates, resizeRoundings } from '@tsdnn/graph/lowering';
import type { Importers, OnnxNode } from '../node.js';

/** The form before opset 11, which has scales only. */
function upsample(node: OnnxNode): Value {
  const listed = node.floats('scales');
  const scales = listed
    ? node.scope.constant({ shape: [listed.length], data: Float32Array.from(listed) })
    : node.input(1);
  const algorithm = node.choice('mode', ['nearest', 'linear']);
  return node.op('resize', [node.input(0), scales], {
    algorithm,
    coordinates: 'asymmetric',
    rounding: 'ceil_if_shrinking',
  });
}

function resize(node: OnnxNode): Value {
  const coordinates = node.choice('coordinate_transformation_mode', resizeCoordinates);
  const [, roi, scales, sizes] = node.inputs;
  // Exporters give an empty region where it has no meaning.
  const region = roi && coordinates === 'tf_crop_and_resize' ? node.op('cast', [roi], { dtype: 'f32' }) : undefined;
  return node.op('resize', [node.input(0), scales, sizes, node.integersOrInput('axes', node.inputs.length), region], {
    algorithm: node.choice('mode', ['nearest', 'linear', 'cubic']),
    coordinates:
      coordinates === 'align_corners' && node.scope.producer === 'pytorch' ? 'pytorch_align_corners' : coordinates,
    rounding: node.choice('nearest_mode', resizeRoundings),
    cubicCoefficient: node.float('cubic_coeff_a'),
    excludeOutside: node.flag('exclude_outside'),
    antialias: node.flag('antialias'),
    outside: node.float('extrapolation_value'),
    fit: node.choice('keep_aspect_ratio_policy', ['stretch', 'not_larger', 'not_smaller']),
  });
}

export const RESIZE_IMPORTERS: Importers = {
  Resize: (node) => (node.opset < 11 ? upsample(node) : resize(node)),
  Upsample: upsample,
};
