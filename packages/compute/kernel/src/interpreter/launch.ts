// Runs one launch of a kernel: turns its instructions into steps, and takes each group through them.
import type { Capabilities } from '@tsdnn/core';
import { isCooperative } from '../ir/cooperative-operations.js';
import {
  type Block,
  isStreaming,
  type KernelBuffer,
  type KernelFunction,
  laneList,
  maskOf,
  type Value,
  walk,
} from '../ir/kernel-function.js';
import { type BufferArgument, bindGlobalBuffers, type CheckedBuffer, createLocalBuffers } from './checked-buffer.js';
import { Cooperation } from './cooperation/cooperation.js';
import { cooperativeSteps } from './cooperation/steps.js';
import { Group, type Step, type Threads } from './group.js';
import { divisionCheck, rangeCheck, valueStep } from './value-steps.js';
import { andThen, type Rest, together, type Waiting } from './waiting.js';

export interface LaunchArguments {
  readonly buffers: readonly BufferArgument[];
  readonly scalars: readonly number[];
  /** Along x, y and z. */
  readonly groups: readonly number[];
}

/** `kernel` has passed `verifyKernel`. Throws a `KernelFaultError` at the first broken rule. */
export function launch(kernel: KernelFunction, schedule: Capabilities['schedule'], given: LaunchArguments): void {
  const group = new Group(kernel, given.scalars, given.groups);
  const global = bindGlobalBuffers(group, given.buffers);
  const shared = cooperates(kernel) ? new Cooperation(group, global) : undefined;
  const buffers = { global, local: shared?.locals ?? createLocalBuffers(group) };
  const run = new StepCompiler(group, buffers, schedule === 'work-group', shared).block(kernel.body);
  // The threads of each matrix unit keep their own pace, so that one may wait for another.
  const teamSize = shared?.ordering.unitThreads ?? group.size;
  const threads = laneList(group.size);
  const teams = laneList(Math.ceil(group.size / teamSize)).map((team) =>
    threads.slice(team * teamSize, (team + 1) * teamSize),
  );
  const [x, y, z] = given.groups;
  for (; group.number < x * y * z; group.number++) {
    for (const local of buffers.local) local.startGroup();
    for (const start of shared?.atStart ?? []) start();
    for (let rest = teams.map(run).reduce(together); rest; ) {
      const before = rest;
      rest = rest.resume();
      if (rest === before)
        group.fail('divergent-barrier', before.instruction, before.thread, 'all threads wait for ever');
    }
    for (const check of shared?.atEnd ?? []) check();
  }
}

function cooperates({ body }: KernelFunction): boolean {
  let found = false;
  walk(body, ({ operation }) => {
    found ||= isCooperative(operation);
  });
  return found;
}

class StepCompiler {
  private readonly cooperative: ((instruction: Value) => Step) | undefined;

  constructor(
    private readonly group: Group,
    private readonly buffers: Readonly<Record<KernelBuffer['space'], readonly CheckedBuffer[]>>,
    private readonly alignsVectors: boolean,
    private readonly shared: Cooperation | undefined,
  ) {
    this.cooperative = shared && cooperativeSteps(shared);
  }

  /** Unlike other steps, the result may be given no threads. */
  block(block: Block = []): Step {
    const steps = block.flatMap((instruction) => this.steps(instruction));
    const runFrom = (first: number, threads: Threads): Rest => {
      for (let at = first; at < steps.length; at++) {
        const rest = steps[at](threads);
        if (rest) return andThen(rest, runFrom.bind(undefined, at + 1, threads));
      }
    };
    return (threads) => (threads.length > 0 ? runFrom(0, threads) : undefined);
  }

  private steps(instruction: Value): Step[] {
    const { operation, type } = instruction;
    if (this.cooperative && (isCooperative(operation) || operation === 'barrier'))
      return [this.cooperative(instruction)];
    switch (operation) {
      case 'load':
      case 'loadWord':
      case 'gather':
      case 'store':
        return [this.access(instruction)];
      case 'prefetch':
        return [];
      case 'loop':
        return [this.loop(instruction)];
      case 'if':
        return [this.branch(instruction)];
      case 'barrier':
        return [this.meeting(instruction), () => this.passBarrier()];
      case 'swapThreads':
        return [this.meeting(instruction), valueStep(this.group, instruction)];
    }
    const steps = [valueStep(this.group, instruction)];
    if (type !== 'index' && type !== 's64') return steps;
    if (operation === 'div' || operation === 'rem') steps.unshift(divisionCheck(this.group, instruction));
    return [...steps, rangeCheck(this.group, instruction)];
  }

  private access(access: Value): Step {
    const { group } = this;
    const { operation, operands, lanes, immediate } = access;
    const { space, position } = access.buffer as KernelBuffer;
    const buffer = this.buffers[space][position];
    const isStore = operation === 'store';
    const values = group.register(isStore ? operands[1] : access).bits;
    const indices = group.numbers(operands[0]);
    const offsets = operation === 'gather' ? group.numbers(operands[1]) : undefined;
    const mask = maskOf(access);
    const enabled = mask && group.numbers(mask);
    const isMaskScalar = mask?.lanes === 1;
    const alignment = (this.alignsVectors && !offsets) || isStreaming(access) ? lanes : 1;
    const zero = access.type === 's64' ? 0n : 0;
    return (threads) => {
      for (const thread of threads) {
        const start = indices[thread] + immediate;
        let isAligned = false;
        for (let lane = 0, at = thread * lanes; lane < lanes; lane++, at++) {
          if (enabled && !enabled[isMaskScalar ? thread : at]) {
            if (!isStore) values[at] = zero;
            continue;
          }
          if (!isAligned) buffer.checkAlignment(access, thread, start, alignment);
          isAligned = true;
          if (isStore) buffer.write(access, thread, start + lane, values[at]);
          else if (operation === 'loadWord') values[at] = buffer.readWord(access, thread, start);
          else values[at] = buffer.read(access, thread, start + (offsets ? offsets[at] : lane));
        }
      }
    };
  }

  private loop(loop: Value): Step {
    const [counters, starts, ends] = [loop, ...loop.operands].map((value) => this.group.numbers(value));
    const checkCounters = rangeCheck(this.group, loop);
    const body = this.block(loop.body);
    const goesOn = (thread: number): boolean => counters[thread] < ends[thread];
    const advance = (inside: Threads): Threads => {
      for (const thread of inside) counters[thread] += loop.immediate;
      return narrow(inside, goesOn);
    };
    const resume = (waiting: Waiting, inside: Threads): Waiting => andThen(waiting, () => iterate(advance(inside)));
    const iterate = (threads: Threads): Rest => {
      for (let inside = threads; inside.length > 0; inside = advance(inside)) {
        checkCounters(inside);
        const rest = body(inside);
        if (rest) return resume(rest, inside);
      }
    };
    return (threads) => {
      for (const thread of threads) counters[thread] = starts[thread];
      return iterate(narrow(threads, goesOn));
    };
  }

  private branch({ operands, body, otherwise }: Value): Step {
    const conditions = this.group.numbers(operands[0]);
    const [whenTrue, whenFalse] = [this.block(body), this.block(otherwise)];
    return (threads) => {
      const rest = whenTrue(narrow(threads, (thread) => conditions[thread] !== 0));
      return otherwise ? together(rest, whenFalse(narrow(threads, (thread) => conditions[thread] === 0))) : rest;
    };
  }

  /** Checks that all threads reach `instruction`, or whole subgroups in a kernel with cooperative operations. */
  private meeting(instruction: Value): Step {
    const { group, shared } = this;
    return (threads) => {
      if (shared) shared.leaders(instruction, threads);
      else if (threads.length < group.size) {
        const absent = laneList(group.size).findIndex((thread) => threads[thread] !== thread);
        const problem = `only ${threads.length} of ${group.size} threads reach a ${instruction.operation}, and this one does not`;
        group.fail('divergent-barrier', instruction, absent, problem);
      }
    };
  }

  private passBarrier(): void {
    for (const local of this.buffers.local) local.passBarrier();
  }
}

/** Threads mostly agree, and then no new list is made. */
function narrow(threads: Threads, test: (thread: number) => boolean): Threads {
  return threads.every(test) ? threads : threads.filter(test);
}
