// Batch, layer and group normalisation differ only in their cells: the sets of elements that share statistics.
import {
  checkFlag,
  checkInteger,
  checkNumber,
  type DescriptorLike,
  InvalidArgumentError,
  MAX_RANK,
  type MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import type { Lowering } from '../../api/descriptor.js';
import { checkRank, checkSource, type DestinationLike } from '../../api/tensors.js';
import { axesOf, readAt, storeAt } from '../../lower/elementwise.js';
import { commonChannelBlock, unblock } from '../../lower/reorder.js';
import { add, div, mul } from '../../problem/arithmetic.js';
import { apply, type Expression, RESULT } from '../../problem/expression.js';
import { identityIndices, type Linear, linear } from '../../problem/linear.js';
import type { Store } from '../../problem/problem.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { DEFAULT_EPSILON } from '../defaults.js';

/** The roots for this many elements take about as long as a launch with scratch memory. */
const ELEMENTS_WORTH_A_LAUNCH = 8192;

export type Kind = 'batch' | 'layer' | 'group';

/** What both directions of all three take. */
export interface NormalizationOptions {
  readonly src: DescriptorLike;
  /** A factor for each channel, or in layer normalisation for each position along the last axis. */
  readonly scale?: DestinationLike;
  /** Added to the variance. Default: 1e-5. */
  readonly epsilon?: number;
  /** Whether `mean` and `variance` are constants that the caller supplies, and not those of `src`. */
  readonly globalStats?: boolean;
  /** Only their layouts: the flags decide whether they are arguments. */
  readonly mean?: DestinationLike;
  readonly variance?: DestinationLike;
}

export interface LayerNormFlags {
  /** Takes the mean as 0, so that `variance` is the mean of the squares, and there is no argument `mean`. */
  readonly rms?: boolean;
}

export interface GroupNormFlags {
  /** It divides the number of channels. */
  readonly groups: number;
}

export const NORMALIZATION_OPTIONS = ['src', 'scale', 'epsilon', 'globalStats', 'mean', 'variance'] as const;

/** The same in both directions, unlike the options that only batch normalisation has. */
export const FLAG_OPTIONS = { layer: ['rms'], group: ['groups'] } as const;

/** A tensor has an element for each point of the space, for each cell, or for each channel. */
export type Span = 'data' | 'statistics' | 'parameters';

export class Cells {
  readonly src: MemoryDescriptor;
  readonly epsilon: number;
  readonly globalStats: boolean;
  readonly hasMean: boolean;
  /** The axes of `src`, with the channels as two axes if they form groups. */
  readonly space: Shape;
  /** The axes within a cell, and those along which a parameter stays the same. */
  readonly within: readonly number[];
  readonly sharing: readonly number[];
  readonly statisticsShape: Shape;
  readonly parametersShape: Shape;
  private readonly indices: Readonly<Record<Span, readonly Linear[]>>;

  /** With `block`, the space is the memory of tensors whose channels come in blocks of that size. */
  constructor(
    readonly kind: Kind,
    private readonly options: NormalizationOptions & LayerNormFlags & Partial<GroupNormFlags>,
    block?: number,
  ) {
    this.src = checkSource('src', options.src);
    this.epsilon = checkNumber('epsilon', options.epsilon ?? DEFAULT_EPSILON);
    this.globalStats = checkFlag('globalStats', options.globalStats);
    this.hasMean = !checkFlag('rms', options.rms);
    checkRank('src', this.src, kind === 'layer' ? 1 : 2, MAX_RANK);
    const { shape, rank } = this.src;
    if (block) {
      this.space = [...shape.with(1, Math.ceil(shape[1] / block)), block];
      const channel = [linear(rank + 1, { 1: block, [rank]: 1 })];
      this.within = this.sharing = [...shape.keys()].toSpliced(1, 1);
      this.statisticsShape = this.parametersShape = [shape[1]];
      this.indices = { data: identityIndices(rank + 1), statistics: channel, parameters: channel };
      return;
    }
    this.space = kind === 'group' ? shape.toSpliced(1, 1, ...checkGroups(options.groups, shape[1])) : shape;
    const axes = [...this.space.keys()];
    const own = identityIndices(axes.length);
    const channel = kind === 'layer' ? rank - 1 : 1;
    const data = kind === 'group' ? own.toSpliced(1, 2, linear(axes.length, { 1: this.space[2], 2: 1 })) : own;
    const across = { batch: [1], layer: axes.slice(0, -1), group: [0, 1] }[kind];
    this.within = axes.filter((axis) => !across.includes(axis));
    this.sharing = axes.filter((axis) => axis !== channel && !(kind === 'group' && axis === 2));
    this.statisticsShape = across.map((axis) => this.space[axis]);
    this.parametersShape = [shape[channel]];
    this.indices = { data, statistics: across.map((axis) => own[axis]), parameters: [data[channel]] };
  }

  /** The cells and the access to `data` that need the fewest copies: batch normalisation can keep blocks. */
  arrange({ isBare, plain, target }: Lowering, data: readonly (View | undefined)[]): Arrangement {
    const block = isBare && this.kind === 'batch' ? commonChannelBlock(data) : undefined;
    const physical = (view: View): View => unblock(view).physical;
    if (!block) return { cells: this, isBlocked: false, source: plain, sink: target };
    return { cells: new Cells(this.kind, this.options, block), isBlocked: true, source: physical, sink: physical };
  }

  /** `view` has no blocks, here and below. */
  read(view: View, span: Span): Expression {
    return readAt(view, this.space, this.indices[span]);
  }

  /** `finish` is an expression over the axes of `view`, in which `RESULT` is `value`. */
  store(view: View, span: Span, value: Expression, finish: Expression = RESULT): Store {
    return storeAt(view, finish, this.space, this.indices[span], value);
  }

  /** One over the deviation, times `scale`. */
  factorOf(variance: Expression, scale?: Expression): Expression {
    const factor = div(1, apply('sqrt', [add(variance, this.epsilon)]));
    return scale ? mul(factor, scale) : factor;
  }

  /**
   * The mean and `factorOf` the variance, from tensors. Channels may lie along a vector, so for them both are first
   * worked out for each channel. The factor includes `scale`, if there is one.
   */
  readStatistics(program: ProgramBuilder, mean: View | undefined, variance: View, scale?: Expression): Statistics {
    const center = mean && this.read(mean, 'statistics');
    const factor = this.factorOf(this.read(variance, 'statistics'), scale);
    const isSmall = this.kind === 'batch' && this.src.elementCount <= ELEMENTS_WORTH_A_LAUNCH;
    if (this.kind === 'layer' || isSmall) return { mean: center, factor };
    const isSpanned = (axis: number): boolean => !this.within.includes(axis) || !this.sharing.includes(axis);
    const space = this.space.map((size, axis) => (isSpanned(axis) ? size : 1));
    const indices = space.map((_, axis) => linear(space.length, isSpanned(axis) ? { [axis]: 1 } : {}));
    const values = this.kind === 'group' ? [factor, center as Expression] : [factor];
    const tables = values.map(() => program.temporary('f32', space));
    const stores = tables.map((table, at) => storeAt(table, RESULT, space, indices, values[at]));
    program.add({ family: 'map', axes: axesOf(space), stores });
    const [factors, means = center] = tables.map((table) => readAt(table, this.space, indices));
    return { mean: means, factor: factors };
  }
}

export interface Arrangement {
  readonly cells: Cells;
  readonly isBlocked: boolean;
  /** The views through which `cells` reads and writes data. */
  source(view: View): View;
  sink(view: View): View;
}

export interface Statistics {
  readonly mean: Expression | undefined;
  readonly factor: Expression;
}

function checkGroups(given: number | undefined, channels: number): [groups: number, size: number] {
  const groups = checkInteger('groups', given, 1);
  if (channels % groups === 0) return [groups, channels / groups];
  throw new InvalidArgumentError('groups', `expected a divisor of the ${channels} channels, got ${groups}`);
}
