// A stream's public methods: each checks its arguments and hands a command to the scheduler.
import { checkInteger, checkNativeHandle, describeValue } from '../checks.js';
import type { Kernel, KernelArgument, ThreadRange } from '../contracts/kernel.js';
import type { BoundPlan, Plan, PlanArguments } from '../contracts/plan.js';
import type { Binding } from '../contracts/storage.js';
import type { CommandTiming, Dependencies, Event, NativeEvent, Stream, StreamOrder } from '../contracts/stream.js';
import { DisposedError, InvalidArgumentError } from '../errors.js';
import { allocateHostBytes } from '../host-memory.js';
import type { Command, Completion } from './backend.js';
import { EngineBoundPlan } from './bound-plan.js';
import type { Counted } from './counted.js';
import type { CommandEvent } from './event.js';
import { EngineKernel } from './kernel.js';
import type { Lanes } from './lanes.js';
import { interopOf } from './open-backend.js';
import { describeLaunch } from './parallel-for.js';
import { fillPattern } from './pattern.js';
import { type CheckedPlan, EnginePlan } from './plan.js';
import { Profiler } from './profiler.js';
import { checkResource, EngineResource } from './resources.js';
import { checkDependencies, type Request, Scheduler } from './scheduler.js';
import { type CheckedBinding, checkBinding } from './storage.js';

interface Profile {
  readonly profiler: Profiler;
  readonly events: CommandEvent<unknown>[];
}

export class EngineStream extends EngineResource<Lanes> implements Stream {
  readonly order: StreamOrder = this.held.isInOrder ? 'in-order' : 'out-of-order';
  readonly #scheduler = new Scheduler(this.held);
  #profile: Profile | undefined;

  write(destination: Binding, data: ArrayBufferView, waitFor?: Dependencies): Event {
    const bytes = viewBytes(data);
    const to = this.#checkRange('destination', destination, bytes.length);
    return this.#enqueue({ kind: 'write', destination: to, bytes }, [to], waitFor, undefined);
  }

  read(source: Binding, byteLength: number, waitFor?: Dependencies): Event<ArrayBuffer> {
    const from = this.#checkRange('source', source, byteLength);
    const bytes = allocateHostBytes(byteLength);
    return this.#enqueue({ kind: 'read', source: from, bytes }, [from], waitFor, bytes.buffer);
  }

  copy(destination: Binding, source: Binding, byteLength: number, waitFor?: Dependencies): Event {
    const to = this.#checkRange('destination', destination, byteLength);
    const from = this.#checkRange('source', source, byteLength);
    const apart = destination.storage.offsetFrom(source.storage) ?? Number.POSITIVE_INFINITY;
    const distance = Math.abs(apart + (destination.offset ?? 0) - (source.offset ?? 0));
    if (distance < byteLength) {
      throw new InvalidArgumentError(
        'destination',
        `expected a range apart from the source, got ${byteLength} bytes at a distance of ${distance}`,
      );
    }
    return this.#enqueue({ kind: 'copy', destination: to, source: from, byteLength }, [to, from], waitFor, undefined);
  }

  fill(destination: Binding, pattern: number | ArrayBufferView, byteLength: number, waitFor?: Dependencies): Event {
    const to = this.#checkRange('destination', destination, byteLength);
    if (ArrayBuffer.isView(pattern)) return fillPattern(this, destination, viewBytes(pattern), byteLength, waitFor);
    const byte = checkInteger('pattern', pattern, 0, 255);
    return this.#enqueue({ kind: 'fill', destination: to, byte, byteLength }, [to], waitFor, undefined);
  }

  run(given: Plan, planArguments: PlanArguments, waitFor?: Dependencies): Event {
    this.#checkAlive();
    const plan = checkResource('plan', given, this.engine, EnginePlan, 'a plan');
    return this.runBound(plan.bind(planArguments), waitFor);
  }

  runBound(bound: BoundPlan, waitFor?: Dependencies): Event {
    this.#checkAlive();
    if (!(bound instanceof EngineBoundPlan && bound.owner === this.owner)) {
      throw new InvalidArgumentError('bound', `expected a bound plan of this engine, got ${describeValue(bound)}`);
    }
    if (!bound.isCurrent) {
      throw new InvalidArgumentError('bound', 'expected one that is current; bind the plan again');
    }
    return this.#enqueue(bound.command, bound.bindings, waitFor, undefined, bound);
  }

  parallelFor(
    kernel: Kernel,
    range: ThreadRange,
    kernelArguments: readonly KernelArgument[],
    waitFor?: Dependencies,
  ): Event {
    this.#checkAlive();
    checkResource('kernel', kernel, this.engine, EngineKernel, 'a kernel');
    const plan = this.engine.record({ launches: [describeLaunch(kernel, range, kernelArguments)] });
    try {
      return this.run(plan, { buffers: [] }, waitFor);
    } finally {
      plan.dispose();
    }
  }

  async profile(enqueue: () => unknown): Promise<CommandTiming[]> {
    this.#checkAlive();
    if (typeof enqueue !== 'function') {
      throw new InvalidArgumentError('enqueue', `expected a function, got ${describeValue(enqueue)}`);
    }
    if (this.#profile) throw new InvalidArgumentError('stream', 'expected one that is not being profiled already');
    const profiler = new Profiler(this.held.open);
    const events: CommandEvent<unknown>[] = [];
    this.#profile = { profiler, events };
    try {
      await enqueue();
    } finally {
      this.#profile = undefined;
      await events.at(-1)?.held;
      profiler.close();
    }
    await Promise.all(events);
    return profiler.timings;
  }

  getHandle(): bigint {
    this.#checkAlive();
    const { open, first, isInOrder } = this.held;
    if (isInOrder) return interopOf(open.backend, 'queueInterop').handleOf(first.handle);
    throw new InvalidArgumentError('stream', 'expected one that is in order, since the others have several queues');
  }

  importEvent(handle: bigint): Event {
    this.#checkAlive();
    const interop = interopOf(this.held.open.backend, 'queueInterop');
    checkNativeHandle('handle', handle);
    return this.#call((queue) => interop.importEvent(queue, handle));
  }

  async exportEvent(waitFor?: Dependencies): Promise<NativeEvent> {
    this.#checkAlive();
    const { open } = this.held;
    const interop = interopOf(open.backend, 'queueInterop');
    let exported: ExportedEvent | undefined;
    const command = this.#call((queue) => {
      if (this.engine.disposed) throw new DisposedError('engine');
      const { event, handle, completion } = interop.exportEvent(queue);
      exported = Object.assign(new ExportedEvent(this.engine, this.owner, open.count(event)), { handle });
      return completion;
    }, waitFor);
    await command.held;
    if (!exported) await command;
    return exported as ExportedEvent;
  }

  finish(): Promise<void> {
    return this.#scheduler.finish();
  }

  #enqueue<Result>(
    work: Command,
    bindings: readonly CheckedBinding[],
    waitFor: Dependencies | undefined,
    result: Result,
    plan?: EngineBoundPlan,
  ): Event<Result> {
    let dependencies = checkDependencies(waitFor);
    for (let at = 0; at < bindings.length; at++) {
      const { pendingWrite } = bindings[at].share;
      if (pendingWrite) dependencies = dependencies.concat(pendingWrite);
    }
    if (plan?.checked.hasPendingWrites) dependencies = dependencies.concat(plan.checked.pendingWrites());
    const scheduler = this.#scheduler;
    if (dependencies.length === 0 && !this.#profile && scheduler.isClear) return scheduler.submit(work, result);
    const request = { work, bindings, plan: plan?.held, dependencies, result };
    return this.#profile ? this.#time(request, this.#profile, plan?.checked) : scheduler.enqueue(request);
  }

  #time<Result>(request: Request<Result>, { profiler, events }: Profile, plan: CheckedPlan | undefined): Event<Result> {
    const event = this.#scheduler.enqueue(request, (copy) => profiler.time(copy as Command, this.held.first, plan));
    events.push(event);
    return event;
  }

  #call(start: (queue: unknown) => Completion | undefined, waitFor?: Dependencies): CommandEvent<void> {
    const [work, dependencies] = [{ kind: 'call', start } as const, checkDependencies(waitFor)];
    return this.#scheduler.enqueue({ work, bindings: [], plan: undefined, dependencies, result: undefined });
  }

  #checkAlive(): void {
    if (this.disposed) throw new DisposedError('stream');
  }

  #checkRange(argument: string, binding: Binding, byteLength: number): CheckedBinding {
    this.#checkAlive();
    return checkBinding(argument, binding, this.engine, checkInteger('byteLength', byteLength));
  }
}

class ExportedEvent extends EngineResource<Counted> implements NativeEvent {
  readonly handle: bigint = 0n;
}

function viewBytes(data: ArrayBufferView): Uint8Array {
  if (!ArrayBuffer.isView(data)) {
    throw new InvalidArgumentError('data', `expected a typed array or a DataView, got ${describeValue(data)}`);
  }
  try {
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  } catch (cause) {
    throw new InvalidArgumentError('data', 'expected a view of a live buffer, got a detached one', { cause });
  }
}
