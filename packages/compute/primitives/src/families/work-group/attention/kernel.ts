// Attention in f32. A group takes a block of rows through the keys, step by step. It keeps each row's largest score
// so far, and scales its sums down whenever that grows. The lanes of every vector here are four rows.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Generated, Input, LocalBuffer, Value } from '@tsdnn/kernel';
import { exp } from '../../../math/transcendental.js';
import {
  ATTENTION_AXES,
  type Attention,
  accessOf,
  type InnerAxis,
  sizeAlong,
  splitStatistics,
} from '../../../problem/attention.js';
import { type Expression, RESULT } from '../../../problem/expression.js';
import * as extent from '../../../problem/extent.js';
import { axesWith, type Store } from '../../../problem/problem.js';
import type { LaunchDetails } from '../../context.js';
import { WIDEST_LANES as LANES } from '../device.js';
import { FlatAxes } from '../flat-axes.js';
import { GroupContext, type Place, storeAll } from '../group-context.js';
import { withStatistics } from './statistics.js';
import { type AttentionTiling, chooseTiling, KEYS_PER_STEP, SHARERS } from './tiling.js';

const times = <Item>(count: number, make: (at: number) => Item): Item[] =>
  Array.from({ length: count }, (_, at) => make(at));

export function generatePlain(attention: Attention, capabilities: WorkGroupCapabilities): Generated<LaunchDetails> {
  const tiling = chooseTiling(attention, capabilities) as AttentionTiling;
  const context = new GroupContext(
    attention,
    capabilities,
    `attention_${tiling.rows}x${tiling.columns}`,
    tiling.threads,
  );
  context.forEachGroup(extent.product(tiling.grid), (group) => {
    new AttentionBlock(attention, tiling, context, context.unflatten(group, tiling.grid)).build();
  });
  return context.finish();
}

class AttentionBlock {
  private readonly staged: LocalBuffer;
  /** The softmax's terms, by key. */
  private readonly weights: LocalBuffer;
  /** Where the threads that share some rows meet. */
  private readonly meeting: LocalBuffer;
  private readonly firstRow: Value;
  private readonly sharer: Value;
  private readonly batch: Place;
  private readonly rowAxes: FlatAxes;
  /** A thread's columns come in runs of this many. */
  private readonly columnRun: number;

  /** `position` is the group's in the tiling's grid. */
  constructor(
    private readonly attention: Attention,
    private readonly tiling: AttentionTiling,
    private readonly context: GroupContext<Attention>,
    private readonly position: readonly Value[],
  ) {
    const { builder } = context;
    this.staged = builder.local('f32', tiling.stagedWords);
    this.weights = builder.local('f32', KEYS_PER_STEP * tiling.rowPitch);
    this.meeting = builder.local('f32', SHARERS * tiling.rowPitch);
    const [line, sharer] = context.cell(0, SHARERS);
    this.firstRow = builder.mul(line, LANES);
    this.sharer = sharer;
    this.batch = new FlatAxes(attention, axesWith(attention, 'kept')).locate(context, position[0]);
    this.rowAxes = new FlatAxes(attention, axesWith(attention, 'row'));
    this.columnRun = Math.min(LANES, tiling.columns / SHARERS);
  }

  build(): void {
    const { context, tiling } = this;
    const { builder } = context;
    const filled = (value: number): Value => builder.variable(builder.constant('f32', value, LANES));
    const [largest, total] = [filled(-Infinity), filled(0)];
    const sums = times(tiling.columns / SHARERS, () => filled(0));

    const { factor, weight, zeroWhenUndefined } = this.attention;
    const keys = context.extent(sizeAlong(this.attention, 'key'));
    // While all its keys are masked, a row's terms must be 0, and not the NaN of infinity minus infinity.
    const shiftOf = (most: Value): Value => builder.select(builder.eq(most, -Infinity), 0, most);

    builder.loop(0, keys, KEYS_PER_STEP, (firstKey) => {
      const scores = this.computeScores(firstKey);
      const before = builder.read(largest);
      const own = scores.reduce((most, score) => builder.max(score, most), before);
      const after = this.share(own).reduce((most, other) => builder.max(other, most));
      builder.write(largest, after);
      const shift = shiftOf(after);
      const shrink = exp(builder, builder.sub(before, shift));
      const terms = scores.map((score) => exp(builder, builder.sub(score, shift)));
      builder.write(
        total,
        terms.reduce((sum, term) => builder.add(sum, term), builder.mul(builder.read(total), shrink)),
      );
      if (weight) {
        builder.barrier();
        return;
      }
      for (const sum of sums) builder.write(sum, builder.mul(builder.read(sum), shrink));
      const weights = terms.map((term, at) =>
        factor ? builder.mul(term, this.atKey(factor, this.ownKey(firstKey, at), term)) : term,
      );
      this.addWeighted(firstKey, weights, sums);
    });

    const divisor = this.share(builder.read(total)).reduce((sum, other) => builder.add(sum, other));
    const scale = builder.div(1, divisor);
    const normalized = (value: Value): Value =>
      zeroWhenUndefined
        ? builder.select(builder.lt(0, divisor), builder.mul(value, scale), 0)
        : builder.mul(value, scale);
    if (weight) {
      const shift = shiftOf(builder.read(largest));
      builder.loop(0, keys, KEYS_PER_STEP, (firstKey) => {
        const weights = this.computeScores(firstKey).map((score, at) => {
          const key = this.ownKey(firstKey, at);
          return builder.select(
            key.inside,
            this.atKey(weight, key, normalized(exp(builder, builder.sub(score, shift)))),
            0,
          );
        });
        this.addWeighted(firstKey, weights, sums);
      });
    }

    const [stores, statistics] = splitStatistics(this.attention);
    this.storeStatistics(statistics, builder.read(largest), divisor);
    sums.forEach((sum, at) => {
      const result = weight ? builder.read(sum) : normalized(builder.read(sum));
      const column = this.column(builder.add(this.ownColumn(at - (at % this.columnRun)), at % this.columnRun));
      const points = times(LANES, (lane) =>
        context.pointAt([this.batch, this.ownRow(lane), column]).define(RESULT, builder.extract(result, lane)),
      );
      storeAll(points, stores);
    });
  }

  /** Of all the threads that have a row, the first one with its first column stores them. */
  private storeStatistics(stores: readonly Store[], largest: Value, total: Value): void {
    const { builder } = this.context;
    const first = { coordinates: {}, inside: builder.eq(builder.add(this.sharer, this.position[2]), 0) };
    const points = times(LANES, (lane) => {
      const point = this.context.pointAt([this.batch, this.ownRow(lane), first]);
      return withStatistics(point, stores, builder.extract(largest, lane), builder.extract(total, lane));
    });
    storeAll(points, stores);
  }

  /** An expression at one key of the thread's rows, for which `RESULT` is a lane of `results`. */
  private atKey(expression: Expression, key: Place, results: Value): Value {
    const { builder } = this.context;
    const lanes = times(LANES, (lane) =>
      this.context
        .pointAt([this.batch, this.ownRow(lane), key])
        .define(RESULT, builder.extract(results, lane))
        .evaluate(expression),
    );
    return builder.pack(lanes);
  }

  private addWeighted(firstKey: Value, weights: readonly Value[], sums: readonly Value[]): void {
    const { builder } = this.context;
    for (const [run, weight] of weights.entries()) {
      builder.store(this.weights, this.rowsAt(builder.add(this.sharer, run * SHARERS)), weight);
    }
    builder.loop(0, LANES, 1, (run) => this.addValues(firstKey, run, sums));
  }

  private ownKey(firstKey: Value, at: number): Required<Place> {
    const { builder } = this.context;
    return this.along('key', builder.add(builder.add(firstKey, builder.mul(this.sharer, LANES)), at));
  }

  /** The thread's keys are consecutive. Those past the end score minus infinity. */
  private computeScores(firstKey: Value): Value[] {
    const { attention, context, tiling } = this;
    const { builder } = context;
    const keysStart = SHARERS * tiling.rowPitch;
    const ownKey = builder.mul(this.sharer, LANES);
    const products = times(LANES, () => builder.variable(builder.constant('f32', 0, LANES)));
    builder.loop(0, context.extent(sizeAlong(attention, 'depth')), SHARERS, (firstDepth) => {
      const depth = (step: Value): Place => this.along('depth', builder.add(firstDepth, step));
      const key = (at: Value): Place => this.along('key', builder.add(firstKey, at));
      this.stage(attention.query, 'depth', depth, (at) => this.row(at), tiling.rows, tiling.rowPitch, 0);
      this.stage(attention.key, 'depth', depth, key, KEYS_PER_STEP, tiling.keyPitch, keysStart);
      builder.barrier();
      for (let step = 0; step < SHARERS; step++) {
        const queries = builder.load(this.staged, this.rowsAt(step), { lanes: LANES });
        const keys = builder.load(this.staged, ownKey, { lanes: LANES, offset: keysStart + step * tiling.keyPitch });
        this.multiplyAdd(products, queries, keys);
      }
      builder.barrier();
    });
    return products.map((product, at) => {
      const key = this.ownKey(firstKey, at);
      return builder.select(key.inside, this.atKey(attention.score, key, builder.read(product)), -Infinity);
    });
  }

  /** Run `run` has that key of each sharer, which is the order in which the weights are stored without conflicts. */
  private addValues(firstKey: Value, run: Value, sums: readonly Value[]): void {
    const { context, tiling, columnRun } = this;
    const { builder } = context;
    const key = (sharer: Value): Place =>
      this.along('key', builder.add(builder.add(firstKey, run), builder.mul(sharer, LANES)));
    this.stage(this.attention.value, 'key', key, (at) => this.column(at), tiling.columns, tiling.columns, 0);
    builder.barrier();
    for (let step = 0; step < SHARERS; step++) {
      const weights = builder.load(this.weights, this.rowsAt(builder.add(builder.mul(run, SHARERS), step)), {
        lanes: LANES,
      });
      for (let at = 0; at < sums.length; at += columnRun) {
        const values = builder.load(this.staged, this.ownColumn(at), {
          lanes: columnRun,
          offset: step * tiling.columns,
        });
        this.multiplyAdd(sums.slice(at, at + columnRun), weights, values);
      }
    }
    builder.barrier();
  }

  private multiplyAdd(sums: readonly Value[], rows: Value, factors: Value): void {
    const { builder } = this.context;
    for (const [at, sum] of sums.entries())
      builder.write(sum, builder.fma(rows, builder.extract(factors, at), builder.read(sum)));
  }

  /** Copies a run of a sum to local memory: a line of `width` elements for each step. Outside the tensor are zeros. */
  private stage(
    element: Expression,
    summed: InnerAxis,
    stepAt: (step: Value) => Place,
    placeAt: (at: Value) => Place,
    width: number,
    pitch: number,
    start: number,
  ): void {
    const { context } = this;
    const { builder } = context;
    // Neighbouring threads go the way that memory does.
    const followsSum = accessOf(element)?.address.coefficients.at(ATTENTION_AXES[summed]) === 1;
    const cells = times((SHARERS * width) / context.threads, (turn) => {
      const [step, at] = followsSum ? context.cell(turn, SHARERS).reverse() : context.cell(turn, width);
      const value = context.pointAt([this.batch, stepAt(step), placeAt(at)]).evaluate(element);
      return { index: builder.add(builder.mul(step, pitch), at), value };
    });
    for (const { index, value } of cells) builder.store(this.staged, index, value, { offset: start });
  }

  /** Every sharer's vector. A barrier must come between two calls. */
  private share(own: Value): Value[] {
    const { builder } = this.context;
    builder.store(this.meeting, this.rowsAt(this.sharer), own);
    builder.barrier();
    return times(SHARERS, (sharer) => builder.load(this.meeting, this.rowsAt(sharer), { lanes: LANES }));
  }

  /** Where the thread's rows lie in a line of local memory. */
  private rowsAt(line: Input): Value {
    const { builder } = this.context;
    return builder.add(builder.mul(line, this.tiling.rowPitch), this.firstRow);
  }

  /** In the block, the first column of the run that starts with the thread's sum number `at`. */
  private ownColumn(at: number): Value {
    const { builder } = this.context;
    return builder.add(builder.mul(this.sharer, this.columnRun), at * SHARERS);
  }

  private ownRow(lane: number): Place {
    return this.row(this.context.builder.add(this.firstRow, lane));
  }

  private row(inBlock: Value): Place {
    return this.rowAxes.locate(this.context, this.position[1], this.tiling.rows, inBlock);
  }

  private column(inBlock: Value): Place {
    const { builder } = this.context;
    return this.along('column', builder.add(builder.mul(this.position[2], this.tiling.columns), inBlock));
  }

  private along(axis: InnerAxis, coordinate: Value): Required<Place> {
    const { attention, context } = this;
    const inside = context.builder.lt(coordinate, context.extent(sizeAlong(attention, axis)));
    return { coordinates: { [attention.axes.length + ATTENTION_AXES[axis]]: coordinate }, inside };
  }
}
