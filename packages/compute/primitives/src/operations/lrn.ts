// Local response normalisation: each element is damped by the squares of its neighbours.
import {
  checkChoice,
  checkInteger,
  checkNumber,
  checkOptions,
  type DescriptorLike,
  type Engine,
  type MemoryDescriptor,
} from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkDestination,
  checkGradients,
  checkRank,
  checkSource,
  type DestinationLike,
  GRADIENT_OPTIONS,
  type GradientOptions,
} from '../api/tensors.js';
import { axesOf, readAt, storeAt } from '../lower/elementwise.js';
import { add, div, mul } from '../problem/arithmetic.js';
import { apply, type Expression, RESULT, reduce } from '../problem/expression.js';
import { identityIndices, type Linear, linear } from '../problem/linear.js';
import { orderOf, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { LRN_DEFAULTS } from './defaults.js';

export const lrnAlgorithms = ['across_channels', 'within_channel'] as const;

export type LrnAlgorithm = (typeof lrnAlgorithms)[number];

interface LrnParameters {
  readonly algorithm: LrnAlgorithm;
  /** [N, C, ...spatial]. */
  readonly src: DescriptorLike;
  /** The window's size along the channels, or along each spatial axis. */
  readonly localSize: number;
  /** The defaults are AlexNet's 1e-4 and 0.75, and 1. */
  readonly alpha?: number;
  readonly beta?: number;
  readonly k?: number;
}

export interface LrnOptions extends AttributeOptions, LrnParameters {
  readonly dst?: DestinationLike;
}

export interface LrnBackwardOptions extends LrnParameters, GradientOptions {}

const PARAMETERS = ['algorithm', 'src', 'localSize', 'alpha', 'beta', 'k'];

/** The window around each element. Its space is the tensor's axes, and then the window's. */
class Neighborhood {
  readonly src: MemoryDescriptor;
  /** Of the sum of squares, in the base. */
  readonly factor: number;
  readonly beta: number;
  private readonly k: number;
  private readonly space: readonly number[];
  private readonly center: readonly Linear[];
  private readonly neighbor: readonly Linear[];

  constructor(options: LrnParameters) {
    const algorithm = checkChoice('algorithm', options.algorithm, lrnAlgorithms);
    const localSize = checkInteger('localSize', options.localSize, 1);
    this.src = checkSource('src', options.src);
    checkRank('src', this.src, 2, 5);
    const { shape, rank } = this.src;
    const axes = algorithm === 'across_channels' ? [1] : [...shape.keys()].slice(2);
    const radii = axes.map((axis) => Math.min(Math.floor((localSize - 1) / 2), Math.max(0, shape[axis] - 1)));
    this.factor = checkNumber('alpha', options.alpha ?? LRN_DEFAULTS.alpha) / localSize ** axes.length;
    this.beta = checkNumber('beta', options.beta ?? LRN_DEFAULTS.beta);
    this.k = checkNumber('k', options.k ?? LRN_DEFAULTS.k);
    this.space = [...shape, ...radii.map((radius) => 2 * radius + 1)];
    this.center = identityIndices(this.space.length).slice(0, rank);
    this.neighbor = this.center.map((own, axis) => {
      const at = axes.indexOf(axis);
      return at < 0 ? own : linear(this.space.length, { [axis]: 1, [rank + at]: 1 }, -radii[at]);
    });
  }

  read(view: View): Expression {
    return readAt(view, this.space, this.center);
  }

  /** Neighbours outside the tensor are zeros. */
  sum(view: View, term = (x: Expression): Expression => x): Expression {
    return reduce('sum', term(readAt(view, this.space, this.neighbor)));
  }

  /** The base, and its power of `-beta`. */
  damping(src: View): [base: Expression, damping: Expression] {
    const squares = this.sum(src, (x) => apply('square', [x]));
    const base = apply('linear', [squares], this.factor, this.k);
    if (this.beta !== 0.75) return [base, apply('pow', [base], 1, -this.beta)];
    const root = apply('sqrt', [base]);
    return [base, div(1, mul(root, apply('sqrt', [root])))];
  }

  write(program: ProgramBuilder, ...results: readonly (readonly [View, Expression])[]): void {
    const { space, center } = this;
    const stores = results.map(([view, value]) => storeAt(view, RESULT, space, center, value));
    program.add({ family: 'reduce', axes: axesOf(space, [...space.keys()].slice(center.length)), stores });
  }
}

export function describeLrn(engine: Engine, options: LrnOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, [...PARAMETERS, 'dst', ...ATTRIBUTE_OPTIONS]);
  const window = new Neighborhood(options);
  const { src } = window;
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, src.shape, src.tag) },
    attributes: options,
    lower({ program, views, plain, target }): void {
      const source = plain(views.src);
      const [, damping] = window.damping(source);
      window.write(program, [target(views.dst), mul(window.read(source), damping)]);
    },
  });
}

export function describeLrnBackward(
  engine: Engine,
  options: LrnBackwardOptions,
): PrimitiveDescriptor<'src' | 'diffDst', never, 'diffSrc'> {
  checkOptions('options', options, [...PARAMETERS, ...GRADIENT_OPTIONS]);
  const window = new Neighborhood(options);
  const { src } = window;
  const { diffDst, diffSrc } = checkGradients(options, src);
  return new PrimitiveDescriptor(engine, {
    sources: { src, diffDst },
    outputs: { diffSrc },
    attributes: options,
    lower({ program, views, plain, target }): void {
      const source = plain(views.src);
      const x = window.read(source);
      const [base, damping] = window.damping(source);
      // An element's gradient reaches its own source directly, and every source in its window through the base.
      const [direct, throughBase] = [0, 1].map(() => program.temporary('f32', src.shape, orderOf(source)));
      const damped = mul(window.read(plain(views.diffDst)), damping);
      window.write(program, [direct, damped], [throughBase, div(mul(damped, x), base)]);
      const gathered = mul(window.sum(throughBase), -2 * window.factor * window.beta);
      window.write(program, [target(views.diffSrc), add(mul(gathered, x), window.read(direct))]);
    },
  });
}
