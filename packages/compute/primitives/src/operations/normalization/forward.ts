// Batch, layer, RMS and group normalisation.
import { checkFlag, checkOptions, type Engine, type MemoryDescriptor } from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, type Lowering, PrimitiveDescriptor } from '../../api/descriptor.js';
import {
  checkDestination,
  checkImplied,
  checkOutput,
  checkWorkspace,
  type DestinationLike,
  optional,
} from '../../api/tensors.js';
import { axesOf } from '../../lower/elementwise.js';
import { clearPadding } from '../../lower/reorder.js';
import { countOf, mean as meanOf } from '../../lower/statistics.js';
import { add, mul, sub } from '../../problem/arithmetic.js';
import { apply, convert, RESULT } from '../../problem/expression.js';
import type { Store } from '../../problem/problem.js';
import {
  Cells,
  FLAG_OPTIONS,
  type GroupNormFlags,
  type Kind,
  type LayerNormFlags,
  NORMALIZATION_OPTIONS,
  type NormalizationOptions,
} from './cells.js';

interface ForwardOptions extends NormalizationOptions, CommonOptions {
  /** Added in the end. It has the shape of `scale`. */
  readonly shift?: DestinationLike;
  /** Adds the outputs that the gradient needs: `mean` and `variance` unless they are global, and a `workspace`. */
  readonly training?: boolean;
}

export interface BatchNormOptions extends ForwardOptions {
  /** Whether a relu follows. In training, `workspace` then tells where it was open. */
  readonly relu?: boolean;
  /** Added before the relu, which it implies. */
  readonly src1?: DestinationLike;
  readonly workspace?: DestinationLike;
}

export interface LayerNormOptions extends ForwardOptions, LayerNormFlags {}

export interface GroupNormOptions extends ForwardOptions, GroupNormFlags {}

const FORWARD_OPTIONS = [...NORMALIZATION_OPTIONS, ...COMMON_OPTIONS, 'shift', 'training'];
const OWN_OPTIONS = { ...FLAG_OPTIONS, batch: ['relu', 'src1', 'workspace'] };

type OptionalSource = 'scale' | 'shift' | 'mean' | 'variance' | 'src1';
type OptionalOutput = 'mean' | 'variance' | 'workspace';

export type Normalization = PrimitiveDescriptor<'src', OptionalSource, 'dst', OptionalOutput>;

/** Statistics for each channel, over the batch and the pixels. */
export function describeBatchNorm(engine: Engine, options: BatchNormOptions): Normalization {
  return describe('batch', engine, options);
}

/** Statistics along the last axis. */
export function describeLayerNorm(engine: Engine, options: LayerNormOptions): Normalization {
  return describe('layer', engine, options);
}

/** Statistics for each image and group, over the group's channels and the pixels. */
export function describeGroupNorm(engine: Engine, options: GroupNormOptions): Normalization {
  return describe('group', engine, options);
}

function describe(kind: Kind, engine: Engine, options: BatchNormOptions): Normalization {
  checkOptions('options', options, [...FORWARD_OPTIONS, ...OWN_OPTIONS[kind]]);
  const described = new Cells(kind, options);
  const { src, globalStats, hasMean, statisticsShape, parametersShape } = described;
  const training = checkFlag('training', options.training);
  const relu = checkFlag('relu', options.relu) || options.src1 !== undefined;
  const [scale, shift] = (['scale', 'shift'] as const).map((name) =>
    optional(options[name], (given) => checkImplied(name, given, parametersShape)),
  );
  const src1 = optional(options.src1, (given) => checkImplied('src1', given, src.shape, src.tag));
  const statistic = (name: 'mean' | 'variance'): MemoryDescriptor =>
    (globalStats ? checkImplied : checkOutput)(name, options[name], statisticsShape);
  const statistics = { mean: hasMean ? statistic('mean') : undefined, variance: statistic('variance') };
  const workspace = training && relu ? checkWorkspace(options.workspace, src.shape, 'u8', src.tag) : undefined;

  return new PrimitiveDescriptor(engine, {
    sources: { src, scale, shift, src1, ...(globalStats && statistics) },
    outputs: {
      dst: checkDestination(options.dst, src.shape, src.tag),
      ...(training && !globalStats && statistics),
      workspace,
    },
    attributes: options,
    scalesResult: true,
    worksInPlace: true,
    lower: (lowering) => lowerNormalization(described, relu, lowering),
  });
}

function lowerNormalization(
  described: Cells,
  relu: boolean,
  lowering: Lowering<'src' | 'dst', OptionalSource | OptionalOutput>,
): void {
  const { globalStats, hasMean } = described;
  const { program, views, plain, target, output } = lowering;
  const data = [views.src, views.src1, views.dst, views.workspace];
  const { cells, isBlocked, source, sink } = described.arrange(lowering, data);
  const { space, within } = cells;
  const stores: Store[] = [];
  const x = cells.read(source(views.src), 'data');
  const count = countOf(space, within);
  const given = globalStats && views.variance;
  const scale = optional(views.scale, (view) => cells.read(plain(view), 'parameters'));
  const known = given ? cells.readStatistics(program, optional(views.mean, plain), plain(given), scale) : undefined;
  const mean = known ? known.mean : hasMean ? meanOf(x, count) : undefined;
  // The variance is taken around the mean, in a second pass, so that a large mean does not cancel it.
  const centered = mean ? sub(x, mean) : x;
  const variance = meanOf(apply('square', [centered]), count);
  if (!known && mean && views.mean) stores.push(cells.store(target(views.mean), 'statistics', mean));
  if (!known && views.variance) stores.push(cells.store(target(views.variance), 'statistics', variance));

  let value = mul(centered, known?.factor ?? cells.factorOf(variance, scale));
  if (views.shift) value = add(value, cells.read(plain(views.shift), 'parameters'));
  if (views.src1) value = add(value, cells.read(source(views.src1), 'data'));
  if (views.workspace) {
    stores.push(cells.store(sink(views.workspace), 'data', convert(apply('gt', [value, 0]), 's32')));
  }
  const result = relu ? apply('relu', [value]) : value;
  if (isBlocked) stores.unshift(cells.store(sink(views.dst), 'data', result));
  else output((dst, finish) => stores.unshift(cells.store(dst, 'data', result, finish(RESULT))));
  program.add({ family: known ? 'map' : 'reduce', axes: axesOf(space, known ? [] : within), stores });
  if (isBlocked) clearPadding(program, views.dst, views.workspace);
}
