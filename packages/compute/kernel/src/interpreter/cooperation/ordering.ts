// Which accesses to local memory each thread knows to have ended, where barriers join only some of a group's threads.
// An access has an agent, and a stamp from that agent's clock. A thread's knowledge is a clock for every agent.
import type { Threads } from '../group.js';

/** Each thread has one agent of each kind. Those of products act for a whole unit. */
export const AGENT_KINDS = { thread: 0, copies: 1, products: 2, boxes: 3 } as const;

export type BatchKind = Exclude<keyof typeof AGENT_KINDS, 'thread'>;

/** What a thread or its copies write, boxes and products see only once it is published. These agents stand for that. */
const PUBLISHED = 4;
const PUBLISHED_KINDS = 2;
const KINDS = PUBLISHED + PUBLISHED_KINDS;

export type Knowledge = Int32Array;

export class Ordering {
  private readonly clocks: Int32Array;
  /** What each thread knows of its own agents. The rest is the same for many threads, which then share one array. */
  private readonly own: Int32Array;
  private readonly learnt: Knowledge[];
  /** The stamps of each agent's batches. */
  private readonly batches = new Map<number, number[]>();

  /** The agents of the staged barriers, which stand for the boxes that they count, come after those of the threads. */
  constructor(
    private readonly size: number,
    readonly unitThreads: number,
    private readonly barriers: number,
  ) {
    this.clocks = new Int32Array(KINDS * size);
    this.own = new Int32Array(KINDS * size);
    this.learnt = new Array(size);
  }

  startGroup(): void {
    this.clocks.fill(1);
    this.own.fill(0);
    this.learnt.fill(this.nothing());
    this.batches.clear();
  }

  nothing(): Knowledge {
    return new Int32Array(KINDS * this.size + this.barriers);
  }

  agentOf(kind: number, thread: number): number {
    return kind * this.size + (kind === AGENT_KINDS.products ? thread - (thread % this.unitThreads) : thread);
  }

  barrierAgent(barrier: number): number {
    return KINDS * this.size + barrier;
  }

  stampOf(agent: number): number {
    return this.clocks[agent];
  }

  describe(agent: number): string {
    const kind = Object.keys(AGENT_KINDS)[Math.floor(agent / this.size)];
    if (kind === undefined) return 'a box';
    return `${kind === 'thread' ? '' : `the ${kind} of `}thread ${agent % this.size}`;
  }

  knows(thread: number, agent: number, stamp: number): boolean {
    if (agent === thread || this.learnt[thread][agent] >= stamp) return true;
    const kind = Math.floor(agent / this.size);
    return kind < KINDS && this.agentOf(kind, thread) === agent && this.own[kind * this.size + thread] >= stamp;
  }

  knowsPublished(thread: number, agent: number, stamp: number): boolean {
    return agent >= PUBLISHED_KINDS * this.size || this.knows(thread, agent + PUBLISHED * this.size, stamp);
  }

  /** Adds what `threads` have done and learnt to `knowledge`. */
  release(threads: Threads, knowledge: Knowledge): void {
    let merged: Knowledge | undefined;
    for (const thread of threads) {
      if (this.learnt[thread] !== merged) merge(knowledge, this.learnt[thread]);
      merged = this.learnt[thread];
      knowledge[thread] = this.clocks[thread]++;
      for (let kind = 1; kind < KINDS; kind++) {
        const agent = this.agentOf(kind, thread);
        knowledge[agent] = Math.max(knowledge[agent], this.own[kind * this.size + thread]);
      }
    }
  }

  acquire(threads: Threads, knowledge: Knowledge): void {
    this.learn(threads, (learnt) => merge(learnt, knowledge));
  }

  publish(threads: Threads): void {
    const { size, own } = this;
    this.learn(threads, (learnt) =>
      merge(learnt.subarray(PUBLISHED * size), learnt.subarray(0, PUBLISHED_KINDS * size)),
    );
    for (const thread of threads) {
      own[PUBLISHED * size + thread] = this.clocks[thread]++;
      own[(PUBLISHED + AGENT_KINDS.copies) * size + thread] = own[AGENT_KINDS.copies * size + thread];
    }
  }

  commit(kind: BatchKind, threads: Threads): void {
    for (const agent of new Set(threads.map((thread) => this.agentOf(AGENT_KINDS[kind], thread)))) {
      const stamps = this.batches.get(agent) ?? [];
      stamps.push(this.clocks[agent]++);
      this.batches.set(agent, stamps);
    }
  }

  await(kind: BatchKind, threads: Threads, inFlight: number): void {
    for (const thread of threads) {
      const at = AGENT_KINDS[kind] * this.size + thread;
      const stamp = this.batches.get(this.agentOf(AGENT_KINDS[kind], thread))?.at(-1 - inFlight) ?? 0;
      this.own[at] = Math.max(this.own[at], stamp);
    }
  }

  private learn(threads: Threads, change: (learnt: Knowledge) => void): void {
    const changed = new Map<Knowledge, Knowledge>();
    for (const thread of threads) {
      const before = this.learnt[thread];
      let after = changed.get(before);
      if (!after) {
        after = before.slice();
        change(after);
        changed.set(before, after);
      }
      this.learnt[thread] = after;
    }
  }
}

function merge(target: Knowledge, source: Knowledge): void {
  for (let agent = 0; agent < source.length; agent++) if (source[agent] > target[agent]) target[agent] = source[agent];
}
