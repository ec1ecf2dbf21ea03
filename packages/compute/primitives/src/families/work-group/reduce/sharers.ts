// The threads of a group that share an output, and how they combine their totals.
import { type LocalBuffer, laneList, type ScalarType, type Value } from '@tsdnn/kernel/lean';
import type { Reduction } from '../../../problem/expression.js';
import { combine } from '../../reductions.js';
import type { GroupContext } from '../group-context.js';
import type { ReducePlan } from './plan.js';

/** The totals that a thread combines in one round. More would cost reads, and fewer would cost barriers. */
const RADIX = 8;

/** Totals share their barriers while they take no more local memory than this. */
const BATCHED_WORDS = 1024;

export interface Total {
  readonly reduction: Reduction;
  readonly value: Value;
}

export class Sharers {
  /** The thread's number among those that share its output. */
  readonly rank: Value;
  /** The number of its output among the group's. */
  readonly output: Value;
  private readonly count: number;
  /** From one sharer to the next, in threads. */
  private readonly distance: number;
  /** The sharers that can combine their totals without local memory. */
  private readonly swapping: number;
  /** Whether the thread stores the totals of those that it has swapped with. */
  private readonly leads: Value;
  /** In local memory: the elements for one total, and the totals that go through it together. */
  private readonly slots: number;
  private readonly batch: number;
  private readonly local: LocalBuffer | undefined;

  constructor(
    private readonly context: GroupContext,
    { direction, sharers, threads, vector }: ReducePlan,
    mostTotals: number,
  ) {
    const isRows = direction === 'rows';
    const [line, position] = context.cell(0, isRows ? sharers : threads / sharers);
    [this.output, this.rank] = isRows ? [line, position] : [position, line];
    this.count = sharers;
    this.distance = isRows ? 1 : threads / sharers;
    const { swappingThreads = 1 } = context.capabilities;
    this.swapping = isRows && context.float === 'f32' ? Math.min(sharers, swappingThreads) : 1;
    this.leads = context.builder.eq(context.builder.rem(context.thread, this.swapping), 0);
    this.slots = (threads / this.swapping) * (isRows ? 1 : vector.lanes);
    this.batch = Math.max(1, Math.min(mostTotals, Math.floor(BATCHED_WORDS / this.slots)));
    this.local = sharers > this.swapping ? context.builder.local(context.float, this.slots * this.batch) : undefined;
  }

  /** Gives every sharer the same numbers, as all combine in one tree. All threads of the group must call it. */
  combine(totals: readonly Total[]): Value[] {
    const { builder } = this.context;
    const swapped = totals.map(
      ({ reduction, value }): Total => ({
        reduction,
        value: this.context.acrossThreads(this.swapping, value, (other, own) =>
          combine(builder, reduction, other, own),
        ),
      }),
    );
    const results: Value[] = [];
    for (let first = 0; first < swapped.length; first += this.batch) {
      let batch = swapped.slice(first, first + this.batch);
      for (let combined = this.swapping; combined < this.count; combined *= RADIX)
        batch = this.exchange(batch, combined);
      results.push(...batch.map(({ value }) => value));
    }
    return results;
  }

  /** One round through local memory, before which each run of `combined` sharers agrees. */
  private exchange(totals: readonly Total[], combined: number): Total[] {
    const { builder, thread, float } = this.context;
    const local = this.local as LocalBuffer;
    // Local memory holds floats, and an f32 carries the bits of an integer.
    const as = (value: Value, type: ScalarType): Value =>
      type === 'f64' || value.type === 'f64'
        ? builder.convert(value, type)
        : builder.bitcast(value, type as 'f32' | 's32');
    const radix = Math.min(RADIX, this.count / combined);
    const step = (combined * this.distance) / this.swapping;
    const own = builder.div(thread, this.swapping);
    const first = builder.sub(own, builder.mul(builder.rem(builder.div(own, step), radix), step));
    for (const [at, { value }] of totals.entries()) {
      builder.store(local, builder.mul(own, value.lanes), as(value, float), {
        offset: at * this.slots,
        mask: this.leads,
      });
    }
    builder.barrier();
    const results = totals.map(({ reduction, value: { lanes, type } }, at): Total => {
      const parts = laneList(radix).map((part) =>
        as(
          builder.load(local, builder.mul(first, lanes), { lanes, offset: at * this.slots + part * step * lanes }),
          type,
        ),
      );
      return { reduction, value: parts.reduce((sum, part) => combine(builder, reduction, part, sum)) };
    });
    builder.barrier();
    return results;
  }
}
