// What the cooperative steps of one launch share.
import { BLOCK_THREADS, type Fragment } from '../../ir/fragments.js';
import { type KernelBuffer, type KernelFunction, type Value, walk } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import type { CheckedBuffer } from '../checked-buffer.js';
import type { Group, Threads } from '../group.js';
import { type Actor, OrderedBuffer } from './ordered-buffer.js';
import { AGENT_KINDS, Ordering } from './ordering.js';

/** An `address` in every thread. */
export interface Pointer {
  readonly buffer: CheckedBuffer;
  /** From the buffer's start. */
  byteIn(thread: number): number;
}

export class Cooperation {
  readonly ordering: Ordering;
  readonly locals: readonly OrderedBuffer[];
  /** Steps register what each group starts afresh, and what they check at its end. */
  readonly atStart: (() => void)[] = [];
  readonly atEnd: (() => void)[] = [];
  /** The number of the first staged barrier of each local buffer. */
  private readonly firstBarriers: readonly number[];

  constructor(
    readonly group: Group,
    readonly globals: readonly CheckedBuffer[],
  ) {
    const { locals } = group.kernel;
    let barriers = 0;
    this.firstBarriers = locals.map(({ element, length }) => {
      const first = barriers;
      if (element === 's64') barriers += length;
      return first;
    });
    this.ordering = new Ordering(group.size, largestUnitOf(group.kernel), barriers);
    this.locals = locals.map((buffer) => new OrderedBuffer(group, buffer, this.ordering));
    this.atStart.push(() => this.ordering.startGroup());
  }

  pointer(address: Value): Pointer {
    const { space, position, element } = address.buffer as KernelBuffer;
    const indices = this.group.numbers(address);
    const buffer = (space === 'local' ? this.locals : this.globals)[position];
    return { buffer, byteIn: (thread) => indices[thread] * ELEMENT_BYTES[element] };
  }

  barrierNumber(address: Value, thread: number): number {
    return this.firstBarriers[(address.buffer as KernelBuffer).position] + this.group.numbers(address)[thread];
  }

  actor(kind: keyof typeof AGENT_KINDS, thread: number): Actor {
    const agent = this.ordering.agentOf(AGENT_KINDS[kind], thread);
    return {
      thread,
      agent,
      stamp: this.ordering.stampOf(agent),
      needsPublished: kind === 'products' || kind === 'boxes',
      takesAnything: kind === 'products',
    };
  }

  /** The first thread of each run of `size` threads, all or none of which must reach `instruction`. */
  leaders(instruction: Value, threads: Threads, size: number = BLOCK_THREADS): number[] {
    const leaders: number[] = [];
    for (let at = 0; at < threads.length; at += size) {
      const first = threads[at];
      const length = Math.min(size, this.group.size - first);
      if (first % size !== 0 || threads[at + length - 1] !== first + length - 1) {
        const problem = `only some of ${size} threads that work together reach a ${instruction.operation}`;
        this.group.fail('divergent-barrier', instruction, first, problem);
      }
      leaders.push(first);
    }
    return leaders;
  }

  /** The value of an operand in which `size` threads from `first` must agree. */
  uniform(instruction: Value, operand: Value, first: number, size: number): number {
    const values = this.group.numbers(operand);
    for (let thread = first; thread < first + size; thread++) {
      if (values[thread] === values[first]) continue;
      this.group.fail(
        'divergent-barrier',
        instruction,
        thread,
        `%${operand.id} differs among threads that work together`,
      );
    }
    return values[first];
  }
}

function largestUnitOf({ body }: KernelFunction): number {
  let threads = BLOCK_THREADS;
  walk(body, ({ operation, detail }) => {
    if (operation === 'fragment') threads = Math.max(threads, (detail as Fragment).unit.threads);
  });
  return threads;
}
