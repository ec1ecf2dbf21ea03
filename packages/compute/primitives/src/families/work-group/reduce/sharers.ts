// The threads of a group that share an output, and how they combine their totals.
import type { LocalBuffer, ScalarType, Value } from '@tsdnn/kernel';
import type { Reduction } from '../../../problem/expression.js';
import { combine } from '../../reductions.js';
import type { GroupContext } from '../group-context.js';
import type { ReducePlan } from './plan.js';

/** The totals that a thread combines in one round. More would cost reads, and fewer would cost barriers. */
const RADIX = 8;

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
  private readonly local: LocalBuffer | undefined;

  constructor(
    private readonly context: GroupContext,
    { direction, sharers, threads, vector }: ReducePlan,
  ) {
    const isRows = direction === 'rows';
    const [line, position] = context.cell(0, isRows ? sharers : threads / sharers);
    [this.output, this.rank] = isRows ? [line, position] : [position, line];
    this.count = sharers;
    this.distance = isRows ? 1 : threads / sharers;
    const { capabilities } = context;
    const swappingThreads = (capabilities.schedule === 'work-group' && capabilities.swappingThreads) || 1;
    this.swapping = isRows && context.float === 'f32' ? Math.min(sharers, swappingThreads) : 1;
    this.local =
      sharers > this.swapping ? context.builder.local(context.float, threads * (isRows ? 1 : vector.lanes)) : undefined;
  }

  /** Gives every sharer the same number, as all combine in one tree. All threads of the group must call it. */
  combine(reduction: Reduction, own: Value): Value {
    const { local, count, distance } = this;
    const { builder, thread } = this.context;
    const { lanes } = own;
    // Local memory holds floats, and an f32 carries the bits of an integer.
    const as = (value: Value, type: ScalarType): Value =>
      type === 'f64' || value.type === 'f64'
        ? builder.convert(value, type)
        : builder.bitcast(value, type as 'f32' | 's32');
    let total = own;
    for (let apart = 1; apart < this.swapping; apart *= 2) {
      total = combine(builder, reduction, builder.swapThreads(total, apart), total);
    }
    if (!local) return total;
    for (let combined = this.swapping; combined < count; combined *= RADIX) {
      const radix = Math.min(RADIX, count / combined);
      const step = combined * distance;
      const first = builder.sub(thread, builder.mul(builder.rem(builder.div(thread, step), radix), step));
      builder.store(local, builder.mul(thread, lanes), as(total, this.context.float));
      builder.barrier();
      total = Array.from({ length: radix }, (_, at) =>
        as(builder.load(local, builder.mul(first, lanes), { lanes, offset: at * step * lanes }), own.type),
      ).reduce((sum, part) => combine(builder, reduction, part, sum));
      builder.barrier();
    }
    return total;
  }
}
