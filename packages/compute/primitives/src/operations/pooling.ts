// Maximum and average pooling over one to three spatial axes.
import {
  checkChoice,
  checkOptions,
  type DescriptorLike,
  type Engine,
  elementCount,
  InvalidArgumentError,
  type MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkDestination,
  checkFlag,
  checkImplied,
  checkRank,
  checkSeparateElements,
  checkSource,
  checkWorkspace,
  type DestinationLike,
  optional,
  plainTag,
} from '../api/tensors.js';
import { lowerPooling, type PoolingAlgorithm, poolingAlgorithms } from '../lower/pooling.js';
import { lowerPoolingGradient } from '../lower/pooling-gradient.js';
import type { Window } from '../lower/window.js';
import { RESULT } from '../problem/expression.js';
import { checkWindow, WINDOW_OPTIONS, WINDOW_RANKS, type WindowOptions } from './window-options.js';

/** The numbers of the taps fit a byte up to the first, and are exact in f32 up to the second. */
const MOST_TAPS_IN_A_BYTE = 256;
const MAX_NUMBERED_TAPS = 2 ** 24;

interface PoolingParameters extends WindowOptions {
  readonly algorithm: PoolingAlgorithm;
  readonly kernel: readonly number[];
  /** Only its layout. By default it has the source's order of axes. */
  readonly workspace?: DestinationLike;
}

export interface PoolingOptions extends CommonOptions, PoolingParameters {
  /** [N, C, ...spatial]. */
  readonly src: DescriptorLike;
  /** For `max`, adds the output `workspace`, which tells the gradient where each maximum was. */
  readonly training?: boolean;
}

export interface PoolingBackwardOptions extends AttributeOptions, PoolingParameters {
  readonly diffSrc: DescriptorLike;
  readonly diffDst?: DestinationLike;
}

const PARAMETERS = ['algorithm', 'kernel', 'workspace', ...WINDOW_OPTIONS];

interface Geometry {
  readonly algorithm: PoolingAlgorithm;
  readonly window: Window;
  readonly dstShape: Shape;
  readonly workspace: MemoryDescriptor | undefined;
}

/** `src` may be the source's gradient. */
function checkGeometry(options: PoolingParameters, name: string, src: MemoryDescriptor, training: boolean): Geometry {
  const algorithm = checkChoice('algorithm', options.algorithm, poolingAlgorithms);
  checkRank(name, src, ...WINDOW_RANKS);
  const { window, outputSizes } = checkWindow(options, src.shape.slice(2), 'kernel', options.kernel);
  const dstShape = [...src.shape.slice(0, 2), ...outputSizes];
  if (!training || algorithm !== 'max') return { algorithm, window, dstShape, workspace: undefined };
  const taps = elementCount(window.kernel);
  if (taps > MAX_NUMBERED_TAPS) {
    throw new InvalidArgumentError('kernel', `expected at most ${MAX_NUMBERED_TAPS} taps in training, got ${taps}`);
  }
  const dtype = taps > MOST_TAPS_IN_A_BYTE ? 's32' : 'u8';
  return { algorithm, window, dstShape, workspace: checkWorkspace(options.workspace, dstShape, dtype, plainTag(src)) };
}

export function describePooling(
  engine: Engine,
  options: PoolingOptions,
): PrimitiveDescriptor<'src', never, 'dst', 'workspace'> {
  checkOptions('options', options, ['src', 'training', ...PARAMETERS, ...COMMON_OPTIONS]);
  const src = checkSource('src', options.src, 'axb');
  const training = checkFlag('training', options.training);
  const { algorithm, window, dstShape, workspace } = checkGeometry(options, 'src', src, training);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, dstShape, src.tag), workspace },
    attributes: options,
    lower: ({ program, views, plain, target, output }) =>
      output((dst, finish) => {
        const winners = optional(views.workspace, target);
        lowerPooling(program, algorithm, plain(views.src), window, dst, finish(RESULT), winners);
      }),
  });
}

export function describePoolingBackward(
  engine: Engine,
  options: PoolingBackwardOptions,
): PrimitiveDescriptor<'diffDst', 'workspace', 'diffSrc'> {
  checkOptions('options', options, ['diffSrc', 'diffDst', ...PARAMETERS, ...ATTRIBUTE_OPTIONS]);
  const diffSrc = checkSeparateElements('diffSrc', checkSource('diffSrc', options.diffSrc, 'axb'));
  const { algorithm, window, dstShape, workspace } = checkGeometry(options, 'diffSrc', diffSrc, true);
  return new PrimitiveDescriptor(engine, {
    sources: { diffDst: checkImplied('diffDst', options.diffDst, dstShape, diffSrc.tag), workspace },
    outputs: { diffSrc },
    attributes: options,
    lower({ program, views, plain, target }): void {
      const winners = optional(views.workspace, plain);
      lowerPoolingGradient(program, algorithm, plain(views.diffDst), winners, window, target(views.diffSrc));
    },
  });
}
