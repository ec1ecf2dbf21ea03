// Balances the rows of a contraction's left factor for products in pairs, as `ReduceProblem.balancesRows` defines it.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import { inverseOf, powerBelow, sumLanes } from '../../math/powers.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ReduceProblem, sizeOf } from '../../problem/problem.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { lanesWhere } from '../nibbles.js';
import { PAIRED_STEPS, ROW_SCALE, ROW_SUM } from '../products.js';
import { Tile } from '../tile.js';
import { lanesOf, placeAxes, share, taskTarget, zeroOrigin } from './grid.js';

/** So many rows go through each pass together. They hide one another's latencies, and stay in the nearest cache. */
const ROWS_TOGETHER = 4;

export class BalanceKernel {
  private readonly context: KernelContext;
  private readonly lanes: number;
  private readonly steps: number;

  constructor(
    private readonly problem: ReduceProblem,
    private readonly capabilities: VectorCapabilities,
    open: ContextOpener,
  ) {
    this.context = open('reduce_balance');
    this.lanes = lanesOf(capabilities);
    this.steps = extent.concrete(sizeOf(problem, axesWith(problem, 'reduced')));
  }

  build(): KernelContext {
    const { context, problem } = this;
    const { builder } = context;
    const kept = axesWith(problem, 'kept');
    const rows = sizeOf(problem, kept);
    const tasks = Math.min(extent.typical(rows), taskTarget(problem, this.capabilities));
    context.forEachGroup(tasks, (task) => {
      const [from, to] = share(context, rows, tasks, task);
      builder.loop(from, to, ROWS_TOGETHER, (first) => {
        for (const pass of [this.copyRow, this.scaleRow]) {
          builder.loop(first, builder.min(builder.add(first, ROWS_TOGETHER), to), 1, (row) =>
            pass.call(this, placeAxes(context, problem, zeroOrigin(context, problem), kept, row)),
          );
        }
      });
    });
    return context;
  }

  private copyRow(row: readonly Value[]): void {
    const { context, problem, lanes } = this;
    const { builder } = context;
    const [{ value, target }] = problem.stores;
    const [taps, axis] = [axesWith(problem, 'reduced').slice(0, -1), problem.axes.length - 1];
    const length = extent.concrete(problem.axes[axis].size);
    const whole = length - (length % lanes);
    const total = builder.variable(builder.constant('f32', 0, lanes));
    builder.loop(0, context.extent(sizeOf(problem, taps)), 1, (tap) => {
      const origin = placeAxes(context, problem, row, taps, tap);
      const copyVector = (step: Value, mask?: Value): void => {
        const point = new Tile(context, origin.with(axis, step), { axis, lanes }).at({}, { mask });
        const elements = mask ? builder.select(mask, point.evaluate(value), 0) : point.evaluate(value);
        point.write(target, elements);
        builder.write(total, builder.add(builder.abs(elements), builder.read(total)));
      };
      builder.loop(0, whole, lanes, copyVector);
      if (whole < length) copyVector(context.extent(whole), builder.firstLanes(length - whole, lanes));
    });
    const scale = builder.extract(powerBelow(builder, sumLanes(builder, builder.read(total))), 0);
    builder.store(context.buffer(target), context.linear(target.address, row), scale, {
      offset: this.steps + ROW_SCALE,
    });
  }

  private scaleRow(row: readonly Value[]): void {
    const { context, problem, lanes, steps } = this;
    const { builder } = context;
    const [{ target }] = problem.stores;
    const [buffer, start] = [context.buffer(target), context.linear(target.address, row)];
    const factor = inverseOf(builder, builder.splat(builder.load(buffer, start, { offset: steps + ROW_SCALE }), lanes));
    // The lanes at which pairs start repeat after so many vectors, each of which has a sum of its own.
    const totals = Array.from({ length: PAIRED_STEPS }, () => builder.variable(builder.constant('f32', 0, lanes)));
    const scaleRun = (first: Value, length: number): void => {
      const paired = length - (length % PAIRED_STEPS);
      for (let offset = 0; offset < length; offset += lanes) {
        const total = totals[offset / lanes];
        const mask = length - offset < lanes ? builder.firstLanes(length - offset, lanes) : undefined;
        const scaled = builder.mul(builder.load(buffer, first, { lanes, offset, mask }), factor);
        const next = builder.load(buffer, first, { lanes, offset: offset + 1, mask });
        builder.store(buffer, first, scaled, { offset, mask });
        const starts = lanesWhere(
          builder,
          lanes,
          (lane) => (offset + lane) % PAIRED_STEPS === 0 && offset + lane < paired,
        );
        builder.write(
          total,
          builder.select(starts, builder.fma(scaled, next, builder.read(total)), builder.read(total)),
        );
      }
    };
    const period = PAIRED_STEPS * lanes;
    const whole = steps - (steps % period);
    builder.loop(0, whole, period, (step) => scaleRun(builder.add(start, step), period));
    scaleRun(builder.add(start, whole), steps - whole);
    const total = totals.map((one) => builder.read(one)).reduce((sum, one) => builder.add(sum, one));
    const sum = builder.extract(builder.mul(sumLanes(builder, total), factor), 0);
    builder.store(buffer, start, sum, { offset: steps + ROW_SUM });
  }
}
