// What the drivers with a source, weights and a bias share: their options, their tensors and their three passes.
import { dataTypes, type Shape } from '@tsdnn/core';
import { choiceOption, type Values } from '../input/option.js';
import { type Pass, pick, type Tensors } from './driver.js';
import { type Direction, isBackward, itemOf, stridesOption, tagOption, tensor, typesOption } from './tensor-options.js';

export const WEIGHTED_OPTIONS = {
  dt: typesOption('SRC:WEI:DST'),
  'bia-dt': choiceOption(['undef', ...dataTypes]),
  stag: tagOption('any'),
  wtag: tagOption('any'),
  dtag: tagOption('any'),
  strides: stridesOption('SRC:WEI:DST'),
};

export const WEIGHTED_FIELDS = '%sdt%,%bia_dt%,%stag%,%wtag%,%dtag%';

type WeightedValues = Values<typeof WEIGHTED_OPTIONS> & { readonly dir?: Direction };

/** The bias is there if the direction or `--bia-dt` asks for it. */
export function weightedTensors(
  shapes: Readonly<Record<'src' | 'weights' | 'dst' | 'bias', Shape>>,
  values: WeightedValues,
): Tensors {
  const tags = [values.stag, values.wtag, values.dtag];
  const [src, weights, dst] = [shapes.src, shapes.weights, shapes.dst].map((shape, index) =>
    tensor(shape, itemOf(values.dt, index), tags[index], values.strides[index]),
  );
  const biasType = values['bia-dt'];
  if (biasType === 'undef' && values.dir !== 'FWD_B' && values.dir !== 'BWD_WB') return { src, weights, dst };
  const usualType = weights.dtype === 'f64' ? 'f64' : 'f32';
  return { src, weights, bias: tensor(shapes.bias, biasType === 'undef' ? usualType : biasType, 'any'), dst };
}

export function weightedPass(
  operation: 'convolution' | 'deconvolution' | 'innerProduct',
  tensors: Tensors,
  direction: Direction,
): Pass {
  if (!isBackward(direction)) return { operation, tensors };
  if (direction === 'BWD_D') {
    return { operation: `${operation}BackwardData`, tensors: pick(tensors, 'diffSrc', 'weights', 'diffDst') };
  }
  const names = ['src', 'diffWeights', 'diffBias', 'diffDst'];
  return { operation: `${operation}BackwardWeights`, tensors: pick(tensors, ...names) };
}
