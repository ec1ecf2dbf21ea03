// Balanced weights: packed matrices whose columns and steps were scaled by powers of two to a like size. Behind the
// panels lie the scales, and for each column minus the sum of the products of its pairs.

import type { Capabilities, MemoryDescriptor } from '@tsdnn/core';
import type { Generated, Value } from '@tsdnn/kernel';
import type { LaunchDetails } from '../../families/context.js';
import { PAIRED_STEPS } from '../../families/products.js';
import { RoutineContext } from '../../families/routine-context.js';
import { FLOAT_BYTES, SMALLEST_NORMAL } from '../../math/float-bits.js';
import { inverseOf, powerBelow, sumLanes } from '../../math/powers.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import type { Routine } from '../../problem/routine.js';
import { denseLayout, type Layout, type ProgramBuffer, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';

/** Sizes are arguments, so that all layers share the kernels. */
const SIZES = { minimum: 1, typical: 64, maximum: 2 ** 24 };

/** Enough for every thread to get tasks. */
const BALANCING_MICROSECONDS = 100;

/** Columns whose magnitudes add up to less leave room for the scaling, and for every sum. */
const LARGEST_TOTAL = 2 ** 48;

const SMALLEST_SUBNORMAL = 2 ** -149;

export type BalancedSizes<Size = Extent> = readonly [matrices: Size, panels: Size, steps: Size, width: number];

/**
 * A weight was `elements * columnScales * stepScales`. The scales of every other pair's first step are negative, so
 * that the products of pairs cancel out even where all factors are positive. A matrix with a weight that is huge or not
 * finite stays as it is: all its scales are 1, and so the first is positive.
 */
type Part = 'elements' | 'columnScales' | 'columnCorrections' | 'stepScales';

/** `layout` has panels, and before them only the axes that tell matrices apart. */
export function balancedSizesOf({ shape, strides, blocks }: Layout | MemoryDescriptor): BalancedSizes<number> {
  const [{ axis, size: width }] = blocks;
  const panelLength = extent.concrete(strides[axis]);
  const steps = panelLength / width;
  const matrices = extent.concrete(extent.product(shape.toSpliced(axis, 1))) / steps;
  return [matrices, Math.ceil(extent.concrete(shape[axis]) / width), steps, width];
}

function shapesOf([matrices, panels, steps, width]: BalancedSizes): Record<Part, Extent[]> {
  const columns = [matrices, extent.multiply(panels, width)];
  const elements = [matrices, panels, steps, width];
  return { elements, columnScales: columns, columnCorrections: columns, stepScales: [matrices, steps] };
}

export function balancedByteLength(sizes: BalancedSizes): Extent {
  return extent.multiply(Object.values(shapesOf(sizes)).map(extent.product).reduce(extent.add), FLOAT_BYTES);
}

export function balancedParts(buffer: ProgramBuffer, sizes: BalancedSizes): Record<Part, View> {
  let end: Extent = 0;
  const parts = Object.entries(shapesOf(sizes)).map(([name, shape]) => {
    const offset = end;
    end = extent.add(offset, extent.product(shape));
    return [name, { ...denseLayout('f32', shape), buffer, offset }];
  });
  return Object.fromEntries(parts);
}

/**
 * Balances packed weights in place, or restores them. The program's argument has `balancedByteLength`, and its sizes
 * are the first three of `balancedSizesOf`. Columns are measured twice, since a few large steps would decide alone.
 */
export function lowerBalancing(program: ProgramBuilder, direction: 'pack' | 'unpack'): void {
  const [matrices, panels, steps] = [0, 1, 2].map((id) => extent.symbolic({ id, ...SIZES }));
  const sizes: BalancedSizes = [matrices, panels, steps, program.schedule.panelWidth];
  const targets = balancedParts(program.argument('weights', balancedByteLength(sizes)), sizes);
  for (const generate of direction === 'pack' ? [measureColumns, measureSteps, balanceColumns] : [restoreColumns]) {
    program.addRoutine({ family: 'routine', sources: {}, targets, microseconds: BALANCING_MICROSECONDS, generate });
  }
}

type Balancing = Routine<never, Part>;

class BalancingContext extends RoutineContext {
  readonly parts: Balancing['targets'];
  readonly lanes: number;
  readonly steps: Value;

  constructor(routine: Balancing, capabilities: Capabilities) {
    super(routine, capabilities, 'balance_weights');
    this.parts = routine.targets;
    this.lanes = extent.concrete(this.parts.elements.shape[3]);
    this.steps = this.extent(this.parts.elements.shape[2]);
  }

  forEachPanel(body: (matrix: Value, panel: Value) => void): Generated<LaunchDetails> {
    this.forEachPoint(this.parts.elements.shape.slice(0, 2), ([matrix, panel]) => body(matrix, panel));
    return this.finish();
  }

  weights(matrix: Value, panel: Value, step: Value): Value {
    return this.vector(this.parts.elements, matrix, panel, step, this.extent(0));
  }

  setWeights(matrix: Value, panel: Value, step: Value, value: Value): void {
    this.setElement(this.parts.elements, [matrix, panel, step, this.extent(0)], value);
  }

  magnitudes(matrix: Value, panel: Value, step: Value): Value {
    return this.builder.abs(this.weights(matrix, panel, step));
  }

  columnScales(matrix: Value, panel: Value): Value {
    return this.vector(this.parts.columnScales, matrix, this.builder.mul(panel, this.lanes));
  }

  stepScale(matrix: Value, step: Value): Value {
    return this.builder.splat(this.element(this.parts.stepScales, matrix, step), this.lanes);
  }

  setColumns(part: Part, matrix: Value, panel: Value, value: Value): void {
    this.setElement(this.parts[part], [matrix, this.builder.mul(panel, this.lanes)], value);
  }

  sum(count: Value, termAt: (at: Value) => Value): Value {
    const { builder } = this;
    const total = builder.variable(builder.constant('f32', 0, this.lanes));
    builder.loop(0, count, 1, (at) => builder.write(total, builder.add(termAt(at), builder.read(total))));
    return builder.read(total);
  }

  private vector(view: View, ...coordinates: readonly Value[]): Value {
    return this.builder.load(this.buffer(view), this.position(view, ...coordinates), { lanes: this.lanes });
  }
}

function measureColumns(routine: Balancing, capabilities: Capabilities): Generated<LaunchDetails> {
  const context = new BalancingContext(routine, capabilities);
  return context.forEachPanel((matrix, panel) => {
    const sizes = context.sum(context.steps, (step) => context.magnitudes(matrix, panel, step));
    context.setColumns('columnScales', matrix, panel, powerBelow(context.builder, sizes));
  });
}

/** No scale exceeds 1 or is 0, so none makes the other factor overflow, or turns its infinity into NaN. */
function measureSteps(routine: Balancing, capabilities: Capabilities): Generated<LaunchDetails> {
  const context = new BalancingContext(routine, capabilities);
  const { builder, parts, lanes } = context;
  const panels = context.extent(parts.elements.shape[1]);
  context.forEachPoint(parts.stepScales.shape, ([matrix, step]) => {
    const sizes = context.sum(panels, (panel) =>
      builder.mul(context.magnitudes(matrix, panel, step), inverseOf(builder, context.columnScales(matrix, panel))),
    );
    const most = builder.convert(builder.mul(panels, 2 * lanes), 'f32');
    const scale = builder.max(powerBelow(builder, builder.div(sumLanes(builder, sizes), most)), SMALLEST_NORMAL);
    const isNegated = builder.eq(builder.rem(step, 2 * PAIRED_STEPS), 0);
    const signed = builder.mul(builder.extract(scale, 0), builder.select(isNegated, builder.constant('f32', -1), 1));
    const totals = context.sum(panels, (panel) => context.columnScales(matrix, panel));
    const isOrdinary = builder.lt(builder.extract(sumLanes(builder, totals), 0), LARGEST_TOTAL);
    context.setElement(parts.stepScales, [matrix, step], builder.select(isOrdinary, signed, 1));
  });
  return context.finish();
}

function balanceColumns(routine: Balancing, capabilities: Capabilities): Generated<LaunchDetails> {
  const context = new BalancingContext(routine, capabilities);
  const { builder, steps } = context;
  return context.forEachPanel((matrix, panel) => {
    const factorOf = (step: Value): Value => inverseOf(builder, context.stepScale(matrix, step));
    const sizes = context.sum(steps, (step) =>
      builder.mul(context.magnitudes(matrix, panel, step), builder.abs(factorOf(step))),
    );
    const isBalanced = builder.lt(context.stepScale(matrix, context.extent(0)), 0);
    const powers = builder.select(
      builder.eq(sizes, 0),
      sizes,
      builder.max(powerBelow(builder, sizes), SMALLEST_NORMAL),
    );
    const scales = builder.select(isBalanced, powers, 1);
    context.setColumns('columnScales', matrix, panel, scales);
    builder.loop(0, steps, 1, (step) => {
      const even = builder.mul(context.weights(matrix, panel, step), factorOf(step));
      const balanced = builder.mul(even, inverseOf(builder, scales));
      // No weight vanishes, since its product with an infinity would then be NaN.
      const trace = builder.min(builder.max(even, -SMALLEST_SUBNORMAL), SMALLEST_SUBNORMAL);
      context.setWeights(matrix, panel, step, builder.select(builder.eq(balanced, 0), trace, balanced));
    });
    const sums = context.sum(builder.div(steps, PAIRED_STEPS), (pair) => {
      const first = builder.mul(pair, PAIRED_STEPS);
      return builder.mul(context.weights(matrix, panel, first), context.weights(matrix, panel, builder.add(first, 1)));
    });
    context.setColumns('columnCorrections', matrix, panel, builder.mul(sums, -1));
  });
}

function restoreColumns(routine: Balancing, capabilities: Capabilities): Generated<LaunchDetails> {
  const context = new BalancingContext(routine, capabilities);
  const { builder } = context;
  return context.forEachPanel((matrix, panel) => {
    const scales = context.columnScales(matrix, panel);
    builder.loop(0, context.steps, 1, (step) => {
      const even = builder.mul(context.weights(matrix, panel, step), scales);
      context.setWeights(matrix, panel, step, builder.mul(even, context.stepScale(matrix, step)));
    });
  });
}
