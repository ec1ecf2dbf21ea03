// The gradients of batch, layer, RMS and group normalisation.
import { checkFlag, checkOptions, type Engine } from '@tsdnn/core';
import { type Lowering, PrimitiveDescriptor } from '../../api/descriptor.js';
import {
  checkGradients,
  checkImplied,
  checkOutput,
  checkWorkspace,
  type DestinationLike,
  GRADIENT_OPTIONS,
  type GradientOptions,
  optional,
} from '../../api/tensors.js';
import { axesOf } from '../../lower/elementwise.js';
import { clearPadding } from '../../lower/reorder.js';
import { countOf } from '../../lower/statistics.js';
import { add, div, mul, sub } from '../../problem/arithmetic.js';
import { apply, type Expression, reduce } from '../../problem/expression.js';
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

interface BackwardOptions extends NormalizationOptions, GradientOptions {
  /** Each is computed if it is given, even as `{}`. */
  readonly diffScale?: DestinationLike;
  readonly diffShift?: DestinationLike;
}

export interface BatchNormBackwardOptions extends BackwardOptions {
  /** Whether a relu followed. `workspace` is then a source. */
  readonly relu?: boolean;
  /** The gradient of what was added before the relu, which it implies. */
  readonly diffSrc1?: DestinationLike;
  readonly workspace?: DestinationLike;
}

export interface LayerNormBackwardOptions extends BackwardOptions, LayerNormFlags {}

export interface GroupNormBackwardOptions extends BackwardOptions, GroupNormFlags {}

const BACKWARD_OPTIONS = [...NORMALIZATION_OPTIONS, ...GRADIENT_OPTIONS, 'diffScale', 'diffShift'];
const OWN_OPTIONS = { ...FLAG_OPTIONS, batch: ['relu', 'diffSrc1', 'workspace'] };

type Source = 'src' | 'diffDst' | 'variance';
type OptionalSource = 'mean' | 'scale' | 'workspace';
type OptionalOutput = 'diffScale' | 'diffShift' | 'diffSrc1';

export type NormalizationGradient = PrimitiveDescriptor<Source, OptionalSource, 'diffSrc', OptionalOutput>;

export function describeBatchNormBackward(engine: Engine, options: BatchNormBackwardOptions): NormalizationGradient {
  return describe('batch', engine, options);
}

export function describeLayerNormBackward(engine: Engine, options: LayerNormBackwardOptions): NormalizationGradient {
  return describe('layer', engine, options);
}

export function describeGroupNormBackward(engine: Engine, options: GroupNormBackwardOptions): NormalizationGradient {
  return describe('group', engine, options);
}

function describe(kind: Kind, engine: Engine, options: BatchNormBackwardOptions): NormalizationGradient {
  checkOptions('options', options, [...BACKWARD_OPTIONS, ...OWN_OPTIONS[kind]]);
  const described = new Cells(kind, options);
  const { src, hasMean, statisticsShape, parametersShape } = described;
  const relu = checkFlag('relu', options.relu) || options.diffSrc1 !== undefined;
  const { diffDst, diffSrc } = checkGradients(options, src);
  const [diffScale, diffShift] = (['diffScale', 'diffShift'] as const).map((name) =>
    optional(options[name], (given) => checkOutput(name, given, parametersShape)),
  );
  const diffSrc1 = optional(options.diffSrc1, (given) => checkOutput('diffSrc1', given, src.shape, src.tag));

  return new PrimitiveDescriptor(engine, {
    sources: {
      src,
      diffDst,
      mean: hasMean ? checkImplied('mean', options.mean, statisticsShape) : undefined,
      variance: checkImplied('variance', options.variance, statisticsShape),
      scale: optional(options.scale, (given) => checkImplied('scale', given, parametersShape)),
      workspace: relu ? checkWorkspace(options.workspace, src.shape, 'u8', src.tag) : undefined,
    },
    outputs: { diffSrc, diffScale, diffShift, diffSrc1 },
    attributes: options,
    worksInPlace: true,
    lower: (lowering) => lowerGradients(described, lowering),
  });
}

/** `a` alone, where there is no `b`. */
const times = (a: Expression, b: Expression | undefined): Expression => (b ? mul(a, b) : a);

function lowerGradients(
  described: Cells,
  lowering: Lowering<Source | 'diffSrc', OptionalSource | OptionalOutput>,
): void {
  const { src, globalStats } = described;
  const { program, views, plain, target } = lowering;
  const data = [views.src, views.diffDst, views.workspace, views.diffSrc, views.diffSrc1];
  const { cells, isBlocked, source, sink } = described.arrange(lowering, data);
  const { space, within } = cells;
  const { mean, factor } = cells.readStatistics(program, optional(views.mean, plain), plain(views.variance));
  const x = cells.read(source(views.src), 'data');
  const centered = mean ? sub(x, mean) : x;
  const scale = views.scale && cells.read(plain(views.scale), 'parameters');
  let gradient = cells.read(source(views.diffDst), 'data');
  if (views.workspace) {
    gradient = apply('select', [apply('ne', [cells.read(source(views.workspace), 'data'), 0]), gradient, 0]);
  }

  // Where a cell has one scale, that stays outside the sums, which then serve the parameters too.
  const sharesSums = cells.kind === 'batch';
  const scaled = sharesSums ? gradient : times(gradient, scale);
  const [total, moment] = [scaled, times(scaled, centered)].map((term) => reduce('sum', term));
  const parameters: Store[] = [];
  if (views.diffScale) {
    const normalized = times(centered, factor);
    // An empty batch has a variance of NaN, which must not reach the sum of no terms.
    const shared = src.elementCount > 0 ? times(moment, factor) : moment;
    const value = sharesSums ? shared : reduce('sum', times(gradient, normalized));
    parameters.push(cells.store(target(views.diffScale), 'parameters', value));
  }
  if (views.diffShift) {
    const value = sharesSums ? total : reduce('sum', gradient);
    parameters.push(cells.store(target(views.diffShift), 'parameters', value));
  }
  const isFused = sharesSums && !globalStats;
  if (!isFused && parameters.length > 0) {
    program.add({ family: 'reduce', axes: axesOf(space, cells.sharing), stores: parameters });
  }

  let value = scaled;
  if (!globalStats) {
    const share = div(-1, countOf(space, within));
    const slope = times(times(moment, share), times(factor, factor));
    value = add(times(centered, slope), mean ? add(value, times(total, share)) : value);
  }
  const result = times(value, times(factor, sharesSums ? scale : undefined));
  const stores = [cells.store(sink(views.diffSrc), 'data', result), ...(isFused ? parameters : [])];
  if (views.diffSrc1) stores.push(cells.store(sink(views.diffSrc1), 'data', gradient));
  program.add({ family: globalStats ? 'map' : 'reduce', axes: axesOf(space, globalStats ? [] : within), stores });
  if (isBlocked) clearPadding(program, views.diffSrc, views.diffSrc1);
}
