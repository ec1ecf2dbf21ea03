// Maximum and average pooling over one to three spatial axes.
import {
  type Capabilities,
  checkChoice,
  checkFlag,
  checkOptions,
  type DescriptorLike,
  type Engine,
  elementCount,
  InvalidArgumentError,
  type MemoryDescriptor,
  type Shape,
  UnimplementedError,
} from '@tsdnn/core';
import { OPTIONAL_FEATURES, SHORT_STRIDE } from '@tsdnn/kernel/lean';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkDestination,
  checkImplied,
  checkRank,
  checkSeparateElements,
  checkSource,
  checkWorkspace,
  type DestinationLike,
  optional,
} from '../api/tensors.js';
import { withChannelsLast } from '../lower/convolution.js';
import { lowerMap, read } from '../lower/elementwise.js';
import { lowerPooling, type PoolingAlgorithm, poolingAlgorithms } from '../lower/pooling.js';
import { lowerPoolingGradient } from '../lower/pooling-gradient.js';
import { blocksAsImages, clearPadding, lowerReorder } from '../lower/reorder.js';
import type { Window } from '../lower/window.js';
import { RESULT } from '../problem/expression.js';
import { channelsLast, type View } from '../problem/view.js';
import { checkWindow, WINDOW_OPTIONS, WINDOW_RANKS, type WindowOptions } from './window-options.js';

/** The numbers of the taps fit a byte up to the first, and are exact in f32 up to the second. */
const MOST_TAPS_IN_A_BYTE = 256;
const MAX_NUMBERED_TAPS = 2 ** 24;

/** Taps in the padding cost time and scratch memory like any others, so a tiny tensor could take hours. */
const MOST_SURPLUS_TAPS = 2 ** 24;

/** With fewer channels, copies that put them last gain nothing. */
const CHANNELS_WORTH_MOVING = 8;

/** Below this, so many lanes would be idle that those copies cost less. */
const SHORTEST_GATHERED_ROW = 7;

interface PoolingParameters extends WindowOptions {
  readonly algorithm: PoolingAlgorithm;
  readonly kernel: readonly number[];
  /** Only its layout. Both directions choose the same by default. */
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

type Direction = 'inference' | 'training' | 'backward';

interface Geometry {
  readonly algorithm: PoolingAlgorithm;
  readonly window: Window;
  readonly dstShape: Shape;
  readonly workspace: MemoryDescriptor | undefined;
  /** Whether the work is done on copies that have their channels last. */
  readonly movesChannels: boolean;
}

/**
 * Along a row of a plane, vectors must gather what is a stride apart. That pays only if they need each element once,
 * or if the device is quick at it and the row is long enough.
 */
function planesAreSlow(
  window: Window,
  outputSizes: Shape,
  direction: Direction,
  { features, schedule }: Capabilities,
): boolean {
  const [stride, width, row] = [window.strides, window.kernel, outputSizes].map((sizes) => sizes[sizes.length - 1]);
  const gathersQuickly =
    features.includes(OPTIONAL_FEATURES.permutes) && stride <= SHORT_STRIDE && row >= SHORTEST_GATHERED_ROW;
  const gathersSlowly = schedule === 'vector' && stride > 1 && width > stride && !gathersQuickly;
  return row !== 1 && (direction === 'backward' || gathersSlowly);
}

/** `src` may be the source's gradient. */
function checkGeometry(
  options: PoolingParameters,
  name: string,
  src: MemoryDescriptor,
  direction: Direction,
  capabilities: Capabilities,
): Geometry {
  const algorithm = checkChoice('algorithm', options.algorithm, poolingAlgorithms);
  checkRank(name, src, ...WINDOW_RANKS);
  const { window, outputSizes } = checkWindow(options, src.shape.slice(2), 'kernel', options.kernel);
  const taps = elementCount(window.kernel);
  if (taps > elementCount(src.shape.slice(2)) + MOST_SURPLUS_TAPS) {
    throw new UnimplementedError(`kernel: it has over ${MOST_SURPLUS_TAPS} more taps than ${name} has pixels`);
  }
  const dstShape = [...src.shape.slice(0, 2), ...outputSizes];
  const hasWorkspace = direction !== 'inference' && algorithm === 'max';
  const isCostly = hasWorkspace || planesAreSlow(window, outputSizes, direction, capabilities);
  const hasPlanes = src.blocks.length === 0 && src.strides[1] !== 1 && src.shape[1] >= CHANNELS_WORTH_MOVING;
  const geometry = { algorithm, window, dstShape, movesChannels: hasPlanes && isCostly };
  if (!hasWorkspace) return { ...geometry, workspace: undefined };
  if (taps > MAX_NUMBERED_TAPS) {
    throw new InvalidArgumentError('kernel', `expected at most ${MAX_NUMBERED_TAPS} taps in training, got ${taps}`);
  }
  const dtype = taps > MOST_TAPS_IN_A_BYTE ? 's32' : 'u8';
  return { ...geometry, workspace: checkWorkspace(options.workspace, dstShape, dtype, hasPlanes ? 'axb' : src.tag) };
}

export function describePooling(
  engine: Engine,
  options: PoolingOptions,
): PrimitiveDescriptor<'src', never, 'dst', 'workspace'> {
  checkOptions('options', options, ['src', 'training', ...PARAMETERS, ...COMMON_OPTIONS]);
  const src = checkSource('src', options.src, 'axb');
  const direction = checkFlag('training', options.training) ? 'training' : 'inference';
  const { algorithm, window, dstShape, workspace, movesChannels } = checkGeometry(
    options,
    'src',
    src,
    direction,
    engine.capabilities,
  );
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, dstShape, src.tag), workspace },
    attributes: options,
    lower({ program, views, isBare, plain, target, output }): void {
      const images = isBare && blocksAsImages([views.src, views.dst, views.workspace] as const);
      if (images) {
        lowerPooling(program, algorithm, images[0], window, images[1], RESULT, images[2]);
        clearPadding(program, views.dst, views.workspace);
        return;
      }
      output((dst, finish) => {
        const [source, winners] = [plain(views.src), optional(views.workspace, target)];
        if (!movesChannels) return lowerPooling(program, algorithm, source, window, dst, finish(RESULT), winners);
        const pooled = program.temporary('f32', dstShape, channelsLast(src.rank));
        lowerPooling(program, algorithm, withChannelsLast(program, source), window, pooled, RESULT, winners);
        lowerMap(program, dst, finish(read(pooled, dstShape)));
      });
    },
  });
}

export function describePoolingBackward(
  engine: Engine,
  options: PoolingBackwardOptions,
): PrimitiveDescriptor<'diffDst', 'workspace', 'diffSrc'> {
  checkOptions('options', options, ['diffSrc', 'diffDst', ...PARAMETERS, ...ATTRIBUTE_OPTIONS]);
  const diffSrc = checkSeparateElements('diffSrc', checkSource('diffSrc', options.diffSrc, 'axb'));
  const { algorithm, window, dstShape, workspace, movesChannels } = checkGeometry(
    options,
    'diffSrc',
    diffSrc,
    'backward',
    engine.capabilities,
  );
  return new PrimitiveDescriptor(engine, {
    sources: { diffDst: checkImplied('diffDst', options.diffDst, dstShape, diffSrc.tag), workspace },
    outputs: { diffSrc },
    attributes: options,
    lower({ program, views, isBare, plain, target }): void {
      const images = isBare && blocksAsImages([views.diffDst, views.workspace, views.diffSrc] as const);
      const source = (view: View): View => (movesChannels ? withChannelsLast(program, plain(view)) : plain(view));
      const [gradient, winners, result] = images || [
        source(views.diffDst),
        optional(views.workspace, source),
        movesChannels ? program.temporary('f32', diffSrc.shape, channelsLast(diffSrc.rank)) : target(views.diffSrc),
      ];
      lowerPoolingGradient(program, algorithm, gradient, winners, window, result);
      if (movesChannels) lowerReorder(program, result, target(views.diffSrc));
      if (images) clearPadding(program, views.diffSrc);
    },
  });
}
