// Where a contraction's tiles read the right factor: packed weights, a copy in local memory, or the tensor itself.
import type { LocalBuffer, Value } from '@tsdnn/kernel';
import { linearsOf, nodesOf, scalarTypeOf } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { type Linear, linear } from '../../problem/linear.js';
import { axesWith, type ContractProblem, type Panels } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import { factorAt, factorTypeOf } from '../products.js';
import { type Point, Tile, type Vectorization } from '../tile.js';
import type { Blocking } from './contract-blocking.js';
import { isInWords, prefetchParameter } from './contract-decoding.js';
import { type Range, vectorMasks } from './grid.js';
import { forEachTap } from './taps.js';
import { prefetchRun } from './traffic.js';
import { isTransposable, loadTransposed } from './transpose.js';

/** The part of the right factor that one column tile needs in one pass. */
export interface PanelPlace {
  /** Zero along the rows and the reduced axes. */
  readonly origin: readonly Value[];
  /** Its first vector's number among the columns, and how many it has. */
  readonly firstVector: Value;
  readonly vectors: number;
  /** Along the innermost reduced axis. */
  readonly steps: Range;
}

/** Gives the panel's vectors for the step of the sum at `origin`. */
export type PanelReader = (origin: readonly Value[]) => Value[];

export class RightFactor {
  private readonly copy: { readonly buffer: LocalBuffer; readonly position: Linear } | undefined;

  constructor(
    private readonly context: KernelContext,
    private readonly problem: ContractProblem,
    private readonly vector: Vectorization,
    { packs, depth, vectors }: Blocking,
  ) {
    if (!packs) return;
    const terms: Record<number, number> = {};
    let length = vectors * vector.lanes;
    for (const axis of axesWith(problem, 'reduced').reverse()) {
      const isInnermost = axis === problem.axes.length - 1;
      const size = extent.range(problem.axes[axis].size)[1];
      terms[axis] = length;
      // A transposed copy writes whole squares.
      length *= isInnermost ? (depth ?? Math.ceil(size / vector.lanes) * vector.lanes) : size;
    }
    this.copy = {
      buffer: context.builder.local(scalarTypeOf(problem.right.dtype) === 'f32' ? 'f32' : 's32', length),
      position: linear(problem.axes.length, terms),
    };
  }

  /** Makes a panel ready for the row tiles that follow. */
  open(place: PanelPlace): PanelReader {
    const { context, problem } = this;
    const read = this.openElements(place);
    const type = factorTypeOf(problem);
    if (!problem.rightValue) return (origin) => read(origin).map((loaded) => context.builder.convert(loaded, type));
    return (origin) => {
      const points = this.pointsAt(place, origin);
      if (problem.panels && isInWords(problem) && origin.at(-1)?.constant === 0) this.prefetchWords(place, origin);
      return read(origin).map((loaded, at) => factorAt(context.builder, points[at], loaded, problem.rightValue, type));
    };
  }

  /** Loads the scales and zero points that stay the same along `axes`. Loads in the loops then merge with these. */
  preload(place: PanelPlace, origin: readonly Value[], axes: readonly number[]): void {
    const { context, problem } = this;
    if (!problem.rightValue || axes.some((axis) => extent.range(problem.axes[axis].size)[0] < 1)) return;
    const fixed = nodesOf([problem.rightValue]).filter(
      (node) =>
        node.kind === 'load' && linearsOf(node).every((of) => axes.every((axis) => of.coefficients[axis] === 0)),
    );
    for (const point of this.pointsAt(place, origin)) for (const node of fixed) point.evaluate(node);
    if (axes.length === axesWith(problem, 'reduced').length) return;
    for (const node of fixed)
      if (node.kind === 'load') prefetchParameter(context, node.access, origin, this.vector, place.vectors);
  }

  /** A word lasts for many steps, so a tile can afford to ask for all of the next tile's, in the order of memory. */
  private prefetchWords({ origin: start, firstVector, vectors }: PanelPlace, origin: readonly Value[]): void {
    const { context, problem, vector } = this;
    const { builder } = context;
    const done = builder.sub(this.packedPosition(origin, firstVector), this.packedPosition(start, firstVector));
    const next = this.packedPosition(start, builder.add(firstVector, vectors));
    prefetchRun(context, problem.right, builder.add(next, builder.mul(done, vectors)), vectors * vector.lanes);
  }

  private pointsAt(place: PanelPlace, origin: readonly Value[]): Point[] {
    const { context, problem, vector } = this;
    const tile = new Tile(context, origin, vector);
    const masks = vectorMasks(context, problem, vector, place.origin, place.vectors);
    return masks.map((mask, at) => tile.at({ [vector.axis]: at * vector.lanes }, { mask }));
  }

  private openElements(place: PanelPlace): PanelReader {
    const { context, problem, vector, copy } = this;
    const { builder } = context;
    const { lanes } = vector;
    const numbers = [...Array(place.vectors).keys()];
    if (problem.panels) {
      // The number of the panel is one more coordinate.
      const { address } = problem.right;
      const coefficients = [...address.coefficients, problem.panels.stride];
      const packed = { ...problem.right, address: { ...address, coefficients }, bounds: [] };
      return (origin) => {
        const tile = new Tile(context, [...origin.with(vector.axis, context.extent(0)), place.firstVector], vector);
        return numbers.map((at) => tile.at({ [origin.length]: at }).load(packed));
      };
    }
    const direct: PanelReader = (origin) => this.pointsAt(place, origin).map((point) => point.load(problem.right));
    if (!copy) return direct;
    this.fillCopy(place, direct);
    return (origin) => {
      const first = this.copyPosition(origin, place);
      return numbers.map((at) => builder.load(copy.buffer, first, { lanes, offset: at * lanes }));
    };
  }

  /** Where packed weights hold the step at `origin` of the panel with the given number. */
  packedPosition(origin: readonly Value[], panel: Value): Value {
    const { address } = this.problem.right;
    const stride: Extent = (this.problem.panels as Panels).stride;
    const byPanel = { ...address, coefficients: address.coefficients.with(this.vector.axis, stride) };
    return this.context.linear(byPanel, origin.with(this.vector.axis, panel));
  }

  private copyPosition(origin: readonly Value[], { steps }: PanelPlace): Value {
    const { builder } = this.context;
    const position = this.copy?.position as Linear;
    const skipped = builder.mul(steps[0], extent.concrete(position.coefficients[origin.length - 1]));
    return builder.add(this.context.linear(position, origin), builder.mul(skipped, -1));
  }

  private fillCopy(place: PanelPlace, direct: PanelReader): void {
    const { context, problem, vector } = this;
    const { builder } = context;
    const { lanes } = vector;
    const buffer = this.copy?.buffer as LocalBuffer;
    const innermost = problem.axes.length - 1;
    if (!isTransposable(problem.right, vector.axis, innermost)) {
      const loops = { bounds: [], tileAxes: [], unrolled: [], innerSteps: 1, innerRange: place.steps };
      forEachTap(context, problem, place.origin, loops, ([origin]) => {
        const first = this.copyPosition(origin, place);
        for (const [at, value] of direct(origin).entries()) {
          builder.store(buffer, first, value, { lanes, offset: at * lanes });
        }
      });
      return;
    }
    const [from, to] = place.steps;
    const isWhole = extent.isMultiple(problem.axes[innermost].size, lanes);
    const stepStride = extent.concrete(this.copy?.position.coefficients[innermost] as Extent);
    const firstStep: Range = [context.extent(0), context.extent(1)];
    const outerLoops = { bounds: [], tileAxes: [], unrolled: [], innerSteps: 1, innerRange: firstStep };
    forEachTap(context, problem, place.origin, outerLoops, ([tap]) => {
      builder.loop(0, place.vectors * lanes, lanes, (column) => {
        builder.loop(from, to, lanes, (step) => {
          const origin = tap.with(innermost, step).with(vector.axis, builder.add(tap[vector.axis], column));
          const count = isWhole ? context.extent(lanes) : builder.sub(to, step);
          const first = builder.add(this.copyPosition(origin, place), column);
          const square = loadTransposed(context, problem, problem.right, origin, vector, innermost, count);
          for (const [at, value] of square.entries()) builder.store(buffer, first, value, { offset: at * stepStride });
        });
      });
    });
  }
}
