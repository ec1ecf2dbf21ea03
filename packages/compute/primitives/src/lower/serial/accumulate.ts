// Work that goes along each row in order: running totals, exact totals of integers, and scattered updates.
// Rows are the last axis, and elements are f32 or integers of 8 bits or more.
import type { Capabilities } from '@tsdnn/core';
import type { Generated, Value, ValueBuilder } from '@tsdnn/kernel';
import type { LaunchDetails } from '../../families/context.js';
import { RoutineContext } from '../../families/routine-context.js';
import { FUNCTIONS } from '../../math/functions.js';
import type { Combiner } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import type { Routine } from '../../problem/routine.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';

/** About as many scalar steps take a microsecond. */
const STEPS_PER_MICROSECOND = 500;

type Totals = Routine<'src', 'dst'> & { readonly combiner: Combiner };
type Scatter = Routine<'indices' | 'updates', 'dst'> & { readonly combiner: Combiner | undefined };

/** The time of `steps` scalar steps for each of the view's elements. */
export function scalarMicroseconds({ shape }: View, steps = 1): number {
  return (extent.typical(extent.product(shape)) * steps) / STEPS_PER_MICROSECOND;
}

function combine(builder: ValueBuilder, combiner: Combiner, total: Value, next: Value): Value {
  return FUNCTIONS[combiner === 'sum' ? 'add' : combiner].build(builder, [total, next], 0, 0);
}

function generateTotals(routine: Totals, capabilities: Capabilities): Generated<LaunchDetails> {
  const [{ src }, { dst }, { combiner }] = [routine.sources, routine.targets, routine];
  const context = new RoutineContext(routine, capabilities, 'totals');
  const { builder } = context;

  context.forEachPoint(src.shape.slice(0, -1), (row) => {
    const first = [...row, builder.constant('index', 0)];
    const total = builder.variable(context.element(src, ...first));
    const isRunning = dst.shape[row.length] !== 1;
    if (isRunning) context.setElement(dst, first, builder.read(total));
    builder.loop(1, context.extent(src.shape[row.length]), 1, (at) => {
      builder.write(total, combine(builder, combiner, builder.read(total), context.element(src, ...row, at)));
      if (isRunning) context.setElement(dst, [...row, at], builder.read(total));
    });
    if (!isRunning) context.setElement(dst, first, builder.read(total));
  });
  return context.finish();
}

/** `dst` has the shape of `src` for running totals, or rows of one element for the last of them. */
export function lowerTotals(program: ProgramBuilder, combiner: Combiner, src: View, dst: View): void {
  const routine: Totals = {
    family: 'routine',
    sources: { src },
    targets: { dst },
    combiner,
    microseconds: scalarMicroseconds(src),
    generate: generateTotals,
  };
  program.addRoutine(routine);
}

function generateScatter(routine: Scatter, capabilities: Capabilities): Generated<LaunchDetails> {
  const [{ indices, updates }, { dst }, { combiner }] = [routine.sources, routine.targets, routine];
  const context = new RoutineContext(routine, capabilities, 'scatter');
  const { builder } = context;

  context.forEachPoint(updates.shape.slice(0, -1), (row) => {
    builder.loop(0, context.extent(updates.shape[row.length]), 1, (at) => {
      const target = [...row, context.alongRow(context.element(indices, ...row, at), dst)];
      const update = context.element(updates, ...row, at);
      const value = combiner ? combine(builder, combiner, context.element(dst, ...target), update) : update;
      context.setElement(dst, target, value);
    });
  });
  return context.finish();
}

/**
 * Puts each update into its own row of `dst`, or combines it with what is there. `indices` are s32 of the updates'
 * shape, and are clamped to the row. One thread takes a row, so updates that collide are applied in order.
 */
export function lowerScatter(
  program: ProgramBuilder,
  combiner: Combiner | undefined,
  indices: View,
  updates: View,
  dst: View,
): void {
  const routine: Scatter = {
    family: 'routine',
    sources: { indices, updates },
    targets: { dst },
    combiner,
    microseconds: scalarMicroseconds(updates),
    generate: generateScatter,
  };
  program.addRoutine(routine);
}
