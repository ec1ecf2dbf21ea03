// Barriers at which some of a group's threads wait while the others go on.
import { BLOCK_THREADS } from '../../ir/fragments.js';
import { laneList, type Value } from '../../ir/kernel-function.js';
import type { Step, Threads } from '../group.js';
import { waitUntil } from '../waiting.js';
import type { Cooperation } from './cooperation.js';
import type { Actor } from './ordered-buffer.js';
import type { Knowledge } from './ordering.js';

const NAMED_BARRIERS = 16;
const BARRIER_BYTES = 8;

interface StagedBarrier {
  readonly number: number;
  readonly arrivals: number;
  phase: number;
  arrived: number;
  /** Announced, less those that have come. */
  bytes: number;
  readonly gathered: Knowledge;
  /** What was gathered when the last phase ended. */
  released: Knowledge;
}

interface Meeting {
  arrived: number;
  readonly gathered: Knowledge;
}

export class Barriers {
  private readonly staged = new Map<number, StagedBarrier>();
  private readonly meetings = new Map<number, Meeting>();

  constructor(private readonly shared: Cooperation) {
    shared.atStart.push(() => {
      this.staged.clear();
      this.meetings.clear();
    });
  }

  step(instruction: Value): Step | undefined {
    const { ordering } = this.shared;
    switch (instruction.operation) {
      case 'initializeBarrier':
        return (threads) => {
          for (const thread of threads) this.initialize(instruction, thread);
        };
      case 'arrive':
        return (threads) => {
          for (const thread of threads) this.arrive(instruction, thread);
        };
      case 'awaitPhase':
        return this.awaitPhase(instruction);
      case 'barrier':
      case 'meet':
      case 'signal':
        return (threads) => this.meet(instruction, threads);
      case 'subgroupBarrier':
        return (threads) => {
          for (const first of this.shared.leaders(instruction, threads)) {
            const subgroup = laneList(BLOCK_THREADS).map((lane) => first + lane);
            const gathered = ordering.nothing();
            ordering.release(subgroup, gathered);
            ordering.acquire(subgroup, gathered);
          }
        };
      default:
        return undefined;
    }
  }

  /** Calls `copy` as the writer of a box, and counts the bytes that it returns. */
  receive(instruction: Value, address: Value, thread: number, copy: (actor: Actor) => number): void {
    const barrier = this.find(instruction, address, thread);
    barrier.bytes -= copy({
      thread,
      agent: this.shared.ordering.barrierAgent(barrier.number),
      stamp: barrier.phase + 1,
    });
    this.advance(barrier);
  }

  private initialize(instruction: Value, thread: number): void {
    const { shared } = this;
    const [address] = instruction.operands;
    const pointer = shared.pointer(address);
    pointer.buffer.writeBytes(
      instruction,
      shared.actor('thread', thread),
      pointer.byteIn(thread),
      new Uint8Array(BARRIER_BYTES),
    );
    const number = shared.barrierNumber(address, thread);
    const [gathered, released] = [shared.ordering.nothing(), shared.ordering.nothing()];
    this.staged.set(number, {
      number,
      arrivals: instruction.immediate,
      phase: 0,
      arrived: 0,
      bytes: 0,
      gathered,
      released,
    });
  }

  /** It counts as a read, so that a use before the barrier is set up is found. */
  private find(instruction: Value, address: Value, thread: number): StagedBarrier {
    const { shared } = this;
    const pointer = shared.pointer(address);
    pointer.buffer.readBytes(instruction, shared.actor('thread', thread), pointer.byteIn(thread), BARRIER_BYTES);
    return this.staged.get(shared.barrierNumber(address, thread)) as StagedBarrier;
  }

  private arrive(instruction: Value, thread: number): void {
    const { ordering, group } = this.shared;
    const barrier = this.find(instruction, instruction.operands[0], thread);
    if (barrier.arrived === barrier.arrivals) {
      group.fail('race', instruction, thread, `a phase gets more than its ${barrier.arrivals} arrivals`);
    }
    ordering.release([thread], barrier.gathered);
    barrier.arrived++;
    barrier.bytes += group.numbers(instruction.operands[1])[thread];
    this.advance(barrier);
  }

  private advance(barrier: StagedBarrier): void {
    if (barrier.arrived < barrier.arrivals || barrier.bytes !== 0) return;
    barrier.arrived = 0;
    barrier.gathered[this.shared.ordering.barrierAgent(barrier.number)] = ++barrier.phase;
    barrier.released = barrier.gathered.slice();
  }

  private awaitPhase(instruction: Value): Step {
    const { group, ordering } = this.shared;
    const [address, parity] = instruction.operands;
    const parities = group.numbers(parity);
    return (threads) => {
      const barriers = threads.map((thread) => this.find(instruction, address, thread));
      const hasEnded = (): boolean => threads.every((thread, at) => barriers[at].phase % 2 !== parities[thread]);
      return waitUntil(instruction, threads, hasEnded, () => {
        for (const barrier of new Set(barriers)) {
          ordering.acquire(
            threads.filter((_, at) => barriers[at] === barrier),
            barrier.released,
          );
        }
      });
    };
  }

  private meet(instruction: Value, threads: Threads): ReturnType<Step> {
    const { group, ordering } = this.shared;
    const isWhole = instruction.operation === 'barrier';
    const count = isWhole ? group.size : instruction.immediate;
    const joined = this.shared.leaders(instruction, threads).map((first) => {
      const subgroup = threads.filter((thread) => thread >= first && thread < first + BLOCK_THREADS);
      const name = isWhole ? 0 : this.shared.uniform(instruction, instruction.operands[0], first, subgroup.length);
      if (!isWhole && (name < 1 || name >= NAMED_BARRIERS)) {
        group.fail('out-of-range', instruction, first, `${name} is not the name of a barrier`);
      }
      const meeting = this.meetings.get(name) ?? { arrived: 0, gathered: ordering.nothing() };
      ordering.release(subgroup, meeting.gathered);
      meeting.arrived += subgroup.length;
      if (meeting.arrived < count) this.meetings.set(name, meeting);
      else this.meetings.delete(name);
      return { subgroup, meeting };
    });
    if (instruction.operation === 'signal') return undefined;
    const isFull = (): boolean => joined.every(({ meeting }) => meeting.arrived >= count);
    return waitUntil(instruction, threads, isFull, () => {
      for (const { subgroup, meeting } of joined) ordering.acquire(subgroup, meeting.gathered);
    });
  }
}
