// Convolution over one to three spatial axes, with groups.
import {
  checkEngine,
  checkOptions,
  type DescriptorLike,
  type Engine,
  formatShape,
  InvalidArgumentError,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { checkDestination, checkRank, checkShapeIs, checkSource, checkTensor, plainTag } from '../api/tensors.js';
import { convolutionWeightsLayout, lowerConvolution } from '../lower/convolution.js';
import { apply, RESULT } from '../problem/expression.js';
import type { View } from '../problem/view.js';
import { checkWindow, WINDOW_OPTIONS, WINDOW_RANKS, type WindowOptions } from './window-options.js';

export interface ConvolutionOptions extends CommonOptions, WindowOptions {
  /** [N, I, ...spatial]. The tag `any` puts the channels last. */
  readonly src: DescriptorLike;
  /** [O, I, ...kernel], or with groups [G, O/G, I/G, ...kernel]. With the tag `any`, they are packed for the engine. */
  readonly weights: DescriptorLike;
  /** [O]. */
  readonly bias?: DescriptorLike;
}

export function describeConvolution(
  engine: Engine,
  options: ConvolutionOptions,
): PrimitiveDescriptor<'src' | 'weights', 'bias'> {
  checkEngine('engine', engine);
  checkOptions('options', options, ['src', 'weights', 'bias', ...WINDOW_OPTIONS, ...COMMON_OPTIONS]);
  const src = checkSource('src', options.src, 'axb');
  const given = checkTensor('weights', options.weights);
  checkRank('src', src, ...WINDOW_RANKS);
  checkRank('weights', given, src.rank, src.rank + 1);
  const hasGroups = given.rank > src.rank;
  const groupedShape = hasGroups ? given.shape : [1, ...given.shape];
  const [groups, outputChannels, inputChannels, ...kernel] = groupedShape;
  const [batch, channels, ...inputSizes] = src.shape;
  if (groups * inputChannels !== channels) {
    const problem = `expected ${channels} input channels in all, as src (${formatShape(src.shape)}) has`;
    throw new InvalidArgumentError('weights', `${problem}, got the shape ${formatShape(given.shape)}`);
  }
  const { window, outputSizes } = checkWindow(options, inputSizes, 'weights', kernel);
  const weights = given.isAny ? convolutionWeightsLayout(engine, groupedShape).reshape(given.shape) : given;
  const dstTag = channels === 1 && options.dst?.tag === 'any' ? 'axb' : plainTag(src);
  const dst = checkDestination(options.dst, [batch, groups * outputChannels, ...outputSizes], dstTag);
  const bias =
    options.bias === undefined ? undefined : checkShapeIs('bias', checkSource('bias', options.bias), [dst.shape[1]]);

  return new PrimitiveDescriptor(engine, {
    sources: { src, weights, bias },
    outputs: { dst },
    postOps: options.postOps,
    lower: ({ program, views, plain, read, output }) =>
      output((target, finish) => {
        const perChannel = views.bias && withUnitAxes(views.bias, 0, kernel.length);
        const biased = perChannel ? apply('add', [RESULT, read(perChannel)]) : RESULT;
        const grouped = withUnitAxes(views.weights, hasGroups ? 0 : 1, 0);
        lowerConvolution(program, plain(views.src), grouped, window, target, finish(biased));
      }),
  });
}

function withUnitAxes(view: View, before: number, after: number): View {
  const surround = <Item>(items: readonly Item[], unit: Item): Item[] => [
    ...Array<Item>(before).fill(unit),
    ...items,
    ...Array<Item>(after).fill(unit),
  ];
  const blocks = view.blocks.map(({ axis, size }) => ({ axis: axis + before, size }));
  return { ...view, shape: surround(view.shape, 1), strides: surround(view.strides, 0), blocks };
}
