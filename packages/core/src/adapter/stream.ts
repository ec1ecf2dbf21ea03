// A stream's public methods: each checks its arguments and hands a command to the scheduler.
import { checkInteger, describeValue } from '../checks.js';
import type { Plan, PlanArguments } from '../contracts/plan.js';
import type { Binding } from '../contracts/storage.js';
import type { Dependencies, Event, Stream } from '../contracts/stream.js';
import { DisposedError, InvalidArgumentError, OutOfMemoryError } from '../errors.js';
import { EnginePlan } from './plan.js';
import type { Queue } from './queue.js';
import { type CheckedBinding, checkBinding, checkResource, EngineResource } from './resources.js';
import { Scheduler } from './scheduler.js';

export class EngineStream extends EngineResource<Queue> implements Stream {
  readonly #scheduler = new Scheduler(this.held);

  write(destination: Binding, data: ArrayBufferView, waitFor?: Dependencies): Event {
    const bytes = viewBytes(data);
    const to = this.#checkRange('destination', destination, bytes.length);
    return this.#scheduler.enqueue({ kind: 'write', destination: to, bytes }, () => [to.share], waitFor, undefined);
  }

  read(source: Binding, byteLength: number, waitFor?: Dependencies): Event<ArrayBuffer> {
    const from = this.#checkRange('source', source, byteLength);
    const bytes = allocateBytes(byteLength);
    return this.#scheduler.enqueue({ kind: 'read', source: from, bytes }, () => [from.share], waitFor, bytes.buffer);
  }

  copy(destination: Binding, source: Binding, byteLength: number, waitFor?: Dependencies): Event {
    const to = this.#checkRange('destination', destination, byteLength);
    const from = this.#checkRange('source', source, byteLength);
    if (to.share === from.share && Math.abs(to.offset - from.offset) < byteLength) {
      throw new InvalidArgumentError(
        'destination',
        `expected a range apart from the source, got ${byteLength} bytes from offset ${from.offset} to ${to.offset}`,
      );
    }
    const command = { kind: 'copy', destination: to, source: from, byteLength } as const;
    return this.#scheduler.enqueue(command, () => [to.share, from.share], waitFor, undefined);
  }

  fill(destination: Binding, byte: number, byteLength: number, waitFor?: Dependencies): Event {
    const to = this.#checkRange('destination', destination, byteLength);
    const command = { kind: 'fill', destination: to, byte: checkInteger('byte', byte, 0, 255), byteLength } as const;
    return this.#scheduler.enqueue(command, () => [to.share], waitFor, undefined);
  }

  run(plan: Plan, planArguments: PlanArguments, waitFor?: Dependencies): Event {
    this.#checkAlive();
    const { held, checked } = checkResource('plan', plan, this.engine, EnginePlan, 'a plan');
    const { buffers, sizes } = checked.checkArguments(planArguments);
    const command = { kind: 'run', plan: held.value, buffers, sizes } as const;
    return this.#scheduler.enqueue(command, () => [held, ...buffers.map(({ share }) => share)], waitFor, undefined);
  }

  finish(): Promise<void> {
    return this.#scheduler.finish();
  }

  #checkAlive(): void {
    if (this.disposed) throw new DisposedError('stream');
  }

  #checkRange(argument: string, binding: Binding, byteLength: number): CheckedBinding {
    this.#checkAlive();
    return checkBinding(argument, binding, this.engine, checkInteger('byteLength', byteLength));
  }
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

function allocateBytes(byteLength: number): Uint8Array<ArrayBuffer> {
  try {
    // A small array made by its length would start in the JavaScript heap, and be moved out at a cost.
    return new Uint8Array(new ArrayBuffer(byteLength));
  } catch (cause) {
    throw new OutOfMemoryError(`cannot allocate ${byteLength} bytes on the host for a read`, { cause });
  }
}
