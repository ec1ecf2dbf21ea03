// Attention in f32. A group takes a block of rows through the keys, step by step. It keeps each row's largest score
// so far, and scales its sums down whenever that grows. The lanes of every vector here are a thread's rows.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { type Generated, laneList, type Value } from '@tsdnn/kernel/lean';
import { FUNCTIONS } from '../../../../math/functions.js';
import { exp } from '../../../../math/transcendental.js';
import { type Attention, sizeAlong, splitStatistics } from '../../../../problem/attention.js';
import { type Expression, RESULT } from '../../../../problem/expression.js';
import * as extent from '../../../../problem/extent.js';
import type { Store } from '../../../../problem/problem.js';
import type { LaunchDetails } from '../../../context.js';
import { WIDEST_LANES as LANES } from '../../device.js';
import { GroupContext, type Place, storeAll } from '../../group-context.js';
import { placeAlong, RowBlock } from '../row-block.js';
import { withStatistics } from '../statistics.js';
import { RowLines } from './row-lines.js';
import { stage } from './staging.js';
import { type AttentionTiling, chooseTiling, KEYS_PER_STEP, SHARERS } from './tiling.js';

export function generatePlain(attention: Attention, capabilities: WorkGroupCapabilities): Generated<LaunchDetails> {
  const tiling = chooseTiling(attention, capabilities) as AttentionTiling;
  const context = new GroupContext(
    attention,
    capabilities,
    `attention_${tiling.rows}x${tiling.columns}`,
    tiling.threads,
  );
  context.forEachGroup(extent.product(tiling.grid), (group) => {
    const [rows, columns] = context.unflatten(group, tiling.grid);
    new AttentionBlock(attention, tiling, context, new RowBlock(context, tiling, rows), columns).build();
  });
  return context.finish();
}

class AttentionBlock {
  /** A run of the queries and then one of the keys, or later a run of the values. */
  private readonly staged: RowLines;
  /** The softmax's terms, by key. */
  private readonly weights: RowLines;
  /** Where the threads that share some rows meet, unless they can swap. */
  private readonly meeting: RowLines | undefined;
  private readonly firstRow: Value;
  private readonly sharer: Value;
  /** A thread's columns come in runs of this many. */
  private readonly columnRun: number;

  constructor(
    private readonly attention: Attention,
    private readonly tiling: AttentionTiling,
    private readonly context: GroupContext<Attention>,
    private readonly block: RowBlock,
    private readonly columnBlock: Value,
  ) {
    const { builder } = context;
    const [line, sharer] = context.cell(0, SHARERS);
    this.firstRow = builder.mul(line, tiling.lanes);
    const linesOf = (words: number): RowLines =>
      new RowLines(builder, tiling, this.firstRow, builder.local('f32', words));
    this.staged = linesOf(tiling.stagedWords);
    this.weights = linesOf(KEYS_PER_STEP * tiling.rowPitch);
    this.meeting = tiling.swaps ? undefined : linesOf(SHARERS * tiling.rowPitch);
    this.sharer = sharer;
    this.columnRun = Math.min(LANES, tiling.columns / SHARERS);
  }

  build(): void {
    const { attention, context, tiling } = this;
    const { builder } = context;
    const filled = (value: number): Value => builder.variable(builder.constant('f32', value, tiling.lanes));
    const [largest, total] = [filled(-Infinity), filled(0)];
    const sums = laneList(tiling.columns / SHARERS).map(() => filled(0));
    this.forEachStep((firstKey) => this.advance(firstKey, largest, total, sums));

    const divisor = this.share(builder.read(total), (a, b) => builder.add(a, b));
    const scale = builder.div(1, divisor);
    const normalized = (value: Value): Value =>
      attention.zeroWhenUndefined
        ? builder.select(builder.lt(0, divisor), builder.mul(value, scale), 0)
        : builder.mul(value, scale);
    const { weight } = attention;
    if (weight) {
      const shift = this.shiftOf(builder.read(largest));
      this.addSecondPass(weight, (score) => normalized(exp(builder, builder.sub(score, shift))), sums);
    }

    const [stores, statistics] = splitStatistics(attention);
    this.storeStatistics(statistics, builder.read(largest), divisor);
    for (const [at, sum] of sums.entries()) {
      this.storeColumn(stores, at, weight ? builder.read(sum) : normalized(builder.read(sum)));
    }
  }

  private forEachStep(body: (firstKey: Value) => void): void {
    const { builder } = this.context;
    builder.loop(...this.block.steps, 1, (step) => body(builder.mul(step, KEYS_PER_STEP)));
  }

  /** While all its keys are masked, a row's terms must be 0, and not the NaN of infinity minus infinity. */
  private shiftOf(largest: Value): Value {
    const { builder } = this.context;
    return builder.select(builder.eq(largest, -Infinity), 0, largest);
  }

  /** One step of the running softmax. With a `weight`, the sums wait for the second pass. */
  private advance(firstKey: Value, largest: Value, total: Value, sums: readonly Value[]): void {
    const { builder } = this.context;
    const { factor, weight } = this.attention;
    // Sharers that swap take their operands in either order, and must agree even where one is NaN.
    const greater = (a: Value, b: Value): Value => FUNCTIONS.max.build(builder, [a, b], 0, 0);
    const scores = this.computeScores(firstKey);
    const before = builder.read(largest);
    const after = this.share(scores.reduce(greater, before), greater);
    builder.write(largest, after);
    const shift = this.shiftOf(after);
    const shrink = exp(builder, builder.sub(before, shift));
    const terms = scores.map((score) => exp(builder, builder.sub(score, shift)));
    const earlier = builder.mul(builder.read(total), shrink);
    builder.write(
      total,
      terms.reduce((sum, term) => builder.add(sum, term), earlier),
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
  }

  /** Works the scores out again, now that their softmax is known, and sums the values by a function of that. */
  private addSecondPass(weight: Expression, softmaxOf: (score: Value) => Value, sums: readonly Value[]): void {
    this.forEachStep((firstKey) => {
      const weights = this.computeScores(firstKey).map((score, at) => {
        const key = this.ownKey(firstKey, at);
        return this.context.builder.select(key.inside, this.atKey(weight, key, softmaxOf(score)), 0);
      });
      this.addWeighted(firstKey, weights, sums);
    });
  }

  /** `result` is the thread's sum number `at`. */
  private storeColumn(stores: readonly Store[], at: number, result: Value): void {
    const { context, columnRun } = this;
    const { builder } = context;
    const column = this.column(builder.add(this.ownColumn(at - (at % columnRun)), at % columnRun));
    const points = laneList(result.lanes).map((lane) =>
      context.pointAt([this.block.batch, this.ownRow(lane), column]).define(RESULT, builder.extract(result, lane)),
    );
    storeAll(points, stores);
  }

  /** Of all the threads that have a row, the first one with its first column stores them. */
  private storeStatistics(stores: readonly Store[], largest: Value, total: Value): void {
    const { builder } = this.context;
    const first = { coordinates: {}, inside: builder.eq(builder.add(this.sharer, this.columnBlock), 0) };
    const points = laneList(this.tiling.lanes).map((lane) => {
      const point = this.context.pointAt([this.block.batch, this.ownRow(lane), first]);
      return withStatistics(point, stores, builder.extract(largest, lane), builder.extract(total, lane));
    });
    storeAll(points, stores);
  }

  /** An expression at one key of the thread's rows, for which `RESULT` is a lane of `results`. */
  private atKey(expression: Expression, key: Place, results: Value): Value {
    const { builder } = this.context;
    const lanes = laneList(this.tiling.lanes).map((lane) =>
      this.context
        .pointAt([this.block.batch, this.ownRow(lane), key])
        .define(RESULT, builder.extract(results, lane))
        .evaluate(expression),
    );
    return builder.pack(lanes);
  }

  private addWeighted(firstKey: Value, weights: readonly Value[], sums: readonly Value[]): void {
    const { builder } = this.context;
    for (const [run, weight] of weights.entries()) {
      this.weights.store(builder.add(this.sharer, run * SHARERS), weight);
    }
    builder.loop(0, LANES, 1, (run) => this.addValues(firstKey, run, sums));
  }

  private ownKey(firstKey: Value, at: number): Required<Place> {
    const { builder } = this.context;
    return placeAlong(this.context, 'key', builder.add(builder.add(firstKey, builder.mul(this.sharer, LANES)), at));
  }

  /** The thread's keys are consecutive. Those past the end score minus infinity. */
  private computeScores(firstKey: Value): Value[] {
    const { attention, context, tiling } = this;
    const { builder } = context;
    const keysStart = SHARERS * tiling.rowPitch;
    const ownKey = builder.mul(this.sharer, LANES);
    const products = laneList(LANES).map(() => builder.variable(builder.constant('f32', 0, tiling.lanes)));
    builder.loop(0, context.extent(sizeAlong(attention, 'depth')), SHARERS, (firstDepth) => {
      const common = {
        summed: 'depth',
        stepAt: (step: Value): Place => placeAlong(context, 'depth', builder.add(firstDepth, step)),
      } as const;
      const row = (at: Value): Place => this.block.row(at);
      const key = (at: Value): Place => placeAlong(context, 'key', builder.add(firstKey, at));
      stage(context, this.block.batch, this.staged.local, [
        { ...common, element: attention.query, placeAt: row, width: tiling.rows, pitch: tiling.rowPitch, start: 0 },
        {
          ...common,
          element: attention.key,
          placeAt: key,
          width: KEYS_PER_STEP,
          pitch: tiling.keyPitch,
          start: keysStart,
        },
      ]);
      builder.barrier();
      for (let step = 0; step < SHARERS; step++) {
        const queries = this.staged.load(step);
        const keys = builder.load(this.staged.local, ownKey, {
          lanes: LANES,
          offset: keysStart + step * tiling.keyPitch,
        });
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
      placeAlong(this.context, 'key', builder.add(builder.add(firstKey, run), builder.mul(sharer, LANES)));
    const layout = { width: tiling.columns, pitch: tiling.columns, start: 0 };
    stage(context, this.block.batch, this.staged.local, [
      { element: this.attention.value, summed: 'key', stepAt: key, placeAt: (at) => this.column(at), ...layout },
    ]);
    builder.barrier();
    for (let step = 0; step < SHARERS; step++) {
      const weights = this.weights.load(builder.add(builder.mul(run, SHARERS), step));
      for (let at = 0; at < sums.length; at += columnRun) {
        const values = builder.load(this.staged.local, this.ownColumn(at), {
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

  /** Combines the vectors of all sharers. Where they meet in local memory, a barrier must come between two calls. */
  private share(own: Value, combine: (a: Value, b: Value) => Value): Value {
    const { meeting } = this;
    const { builder } = this.context;
    if (!meeting) return this.context.acrossThreads(SHARERS, own, combine);
    meeting.store(this.sharer, own);
    builder.barrier();
    return laneList(SHARERS)
      .map((sharer) => meeting.load(sharer))
      .reduce(combine);
  }

  /** In the block, the first column of the run that starts with the thread's sum number `at`. */
  private ownColumn(at: number): Value {
    const { builder } = this.context;
    return builder.add(builder.mul(this.sharer, this.columnRun), at * SHARERS);
  }

  private ownRow(lane: number): Place {
    return this.block.row(this.context.builder.add(this.firstRow, lane));
  }

  private column(inBlock: Value): Place {
    const { builder } = this.context;
    return placeAlong(this.context, 'column', builder.add(builder.mul(this.columnBlock, this.tiling.columns), inBlock));
  }
}
