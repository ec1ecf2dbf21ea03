// Balances the rows of a contraction's left factor for products in pairs, as `ReduceProblem.balancesRows` defines it.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Input, Value } from '@tsdnn/kernel';
import { inverseOf, powerBelow, sumLanes } from '../../math/powers.js';
import { childrenOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ReduceProblem, sizeOf } from '../../problem/problem.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { lanesWhere } from '../lanes.js';
import { PAIRED_STEPS, ROW_CORRECTION, ROW_SCALE } from '../products.js';
import { Tile } from '../tile.js';
import { lanesOf, placeAxes, share, taskTarget, zeroOrigin } from './grid.js';

/** So many rows go through each pass together. They hide one another's latencies, and stay in the nearest cache. */
const ROWS_TOGETHER = 4;

/** A row is ordinary if its magnitudes add up to within this factor of 1. Then no scaling overflows or loses digits. */
const ORDINARY_RANGE = 2 ** 64;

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
        for (const pass of [this.measureRow, this.finishRow]) {
          builder.loop(first, builder.min(builder.add(first, ROWS_TOGETHER), to), 1, (row) =>
            pass.call(this, placeAxes(context, problem, zeroOrigin(context, problem), kept, row)),
          );
        }
      });
    });
    return context;
  }

  /** Leaves the sum of the magnitudes in the place of the scale. */
  private measureRow(row: readonly Value[]): void {
    const { context, problem } = this;
    const { builder } = context;
    const [, stepScale] = childrenOf(problem.stores[0].value);
    const areWeightsBalanced = builder.lt(new Tile(context, row).at().evaluate(stepScale), 0);
    this.setExtra(row, ROW_SCALE, builder.select(areWeightsBalanced, this.copyRow(row), Infinity));
  }

  private finishRow(row: readonly Value[]): void {
    const { context, problem } = this;
    const { builder } = context;
    const [{ target }] = problem.stores;
    const offset = this.steps + ROW_SCALE;
    const total = builder.load(context.buffer(target), context.linear(target.address, row), { offset });
    const isTiny = builder.lt(total, 1 / ORDINARY_RANGE);
    const leavePlain = (): void => {
      this.setExtra(row, ROW_SCALE, 1);
      this.setExtra(row, ROW_CORRECTION, NaN);
      builder.if(isTiny, () => {
        // The copy may have lost digits. A row of zeros, as behind the last one, need not slow its neighbours down.
        const again = this.copyRow(row, ORDINARY_RANGE);
        this.setExtra(row, ROW_SCALE, builder.select(builder.eq(again, 0), again, 1 / ORDINARY_RANGE));
        this.setExtra(row, ROW_CORRECTION, builder.select(builder.eq(again, 0), again, NaN));
      });
    };
    const isOrdinary = builder.and(builder.not(isTiny), builder.lt(total, ORDINARY_RANGE));
    builder.if(isOrdinary, () => this.scaleRow(row, total), leavePlain);
  }

  private setExtra(row: readonly Value[], extra: number, value: Input): void {
    const { context, problem } = this;
    const [{ target }] = problem.stores;
    const offset = this.steps + extra;
    context.builder.store(context.buffer(target), context.linear(target.address, row), value, { offset });
  }

  /** Gives the sum of the magnitudes. */
  private copyRow(row: readonly Value[], gain?: number): Value {
    const { context, problem, lanes } = this;
    const { builder } = context;
    const [{ value, target }] = problem.stores;
    const [element] = childrenOf(value);
    const [taps, axis] = [axesWith(problem, 'reduced').slice(0, -1), problem.axes.length - 1];
    const length = extent.concrete(problem.axes[axis].size);
    const whole = length - (length % lanes);
    const total = builder.variable(builder.constant('f32', 0, lanes));
    builder.loop(0, context.extent(sizeOf(problem, taps)), 1, (tap) => {
      const origin = placeAxes(context, problem, row, taps, tap);
      const copyVector = (step: Value, mask?: Value): void => {
        const point = new Tile(context, origin.with(axis, step), { axis, lanes }).at({}, { mask });
        if (gain) point.define(element, builder.mul(point.evaluate(element), gain));
        const elements = mask ? builder.select(mask, point.evaluate(value), 0) : point.evaluate(value);
        point.write(target, elements);
        builder.write(total, builder.add(builder.abs(elements), builder.read(total)));
      };
      builder.loop(0, whole, lanes, copyVector);
      if (whole < length) copyVector(context.extent(whole), builder.firstLanes(length - whole, lanes));
    });
    return builder.extract(sumLanes(builder, builder.read(total)), 0);
  }

  private scaleRow(row: readonly Value[], magnitudes: Value): void {
    const { context, problem, lanes, steps } = this;
    const { builder } = context;
    const [{ target }] = problem.stores;
    const [buffer, start] = [context.buffer(target), context.linear(target.address, row)];
    const scale = powerBelow(builder, builder.splat(magnitudes, lanes));
    const factor = inverseOf(builder, scale);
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
    this.setExtra(row, ROW_SCALE, builder.extract(scale, 0));
    this.setExtra(
      row,
      ROW_CORRECTION,
      builder.extract(builder.mul(sumLanes(builder, total), builder.mul(factor, -1)), 0),
    );
  }
}
