// The backend. All queues feed one line of commands, which the leading worker takes in order. So the space of a
// storage can be given out again at once: whatever uses it next comes later in that line.
import {
  type Backend,
  type BackendBinding,
  type BackendPlan,
  type Capabilities,
  type Command,
  type Completion,
  DeviceError,
  type DeviceInfo,
  type KernelCode,
  OutOfMemoryError,
} from '@tsdnn/core';
import type { Crew } from './crew.js';
import type { Block } from './heap.js';
import type { EngineMemory } from './memory.js';
import { PAGE_BYTES } from './web-assembly.js';
import type { KernelHandle, PlainHandles, Reply, Work } from './worker/protocol.js';

/** Plans are estimated for native code. One this short takes about as long here as a message to a worker and back. */
const INLINE_MICROSECONDS = 50;

/** A copy of this size holds up the event loop for well under a millisecond. */
const INLINE_BYTES = 4 * 2 ** 20;

interface PlanHandle {
  readonly id: number;
  readonly isShort: boolean;
}

interface QueueHandle {
  /** The error that has lost the queue. */
  error?: Error;
  /** The queues that its next command comes after. */
  leaders: QueueHandle[];
}

interface WasmHandles extends PlainHandles {
  readonly plan: PlanHandle;
  readonly queue: QueueHandle;
}

export class WasmBackend implements Backend<WasmHandles> {
  readonly name = 'wasm';
  private commandsInFlight = 0;

  constructor(
    readonly device: DeviceInfo,
    readonly capabilities: Capabilities,
    private readonly memory: EngineMemory,
    private readonly crew: Crew,
  ) {}

  allocate(byteLength: number): Block {
    return this.memory.allocate(byteLength);
  }

  load(code: KernelCode): Promise<KernelHandle[]> {
    return this.crew.load((code as { bytes: Uint8Array }).bytes, code.kernels);
  }

  record({ launches, estimatedMicroseconds }: BackendPlan<WasmHandles>): PlanHandle {
    const request = { kind: 'record', id: this.crew.nextId(), launches } as const;
    this.crew.executeHere(request);
    this.crew.leader.send(request);
    return { id: request.id, isShort: estimatedMicroseconds < INLINE_MICROSECONDS };
  }

  createQueue(): QueueHandle {
    return { leaders: [] };
  }

  follow(queue: QueueHandle, leader: QueueHandle): void {
    queue.leaders.push(leader);
  }

  submit(queue: QueueHandle, command: Command<WasmHandles>): Completion | undefined {
    if (queue.error) throw queue.error;
    const canInline = this.memory.limits.shared && this.commandsInFlight === 0 && isShort(command);
    if (!canInline) return this.send(queue, command);
    try {
      deliver(command, this.crew.executeHere({ ...toWork(command), pages: this.memory.pages }));
      return undefined;
    } catch (cause) {
      queue.error = new DeviceError((cause as Error).message, { cause });
      throw queue.error;
    }
  }

  free(handle: WasmHandles[keyof WasmHandles]): void {
    if ('address' in handle) this.memory.free(handle);
    else if ('id' in handle) this.crew.forget(handle.id);
  }

  close(): void {
    this.crew.close();
    this.memory.close();
  }

  private send(queue: QueueHandle, command: Command<WasmHandles>): Completion {
    const { leader } = this.crew;
    const { pages } = this.memory;
    const work = toWork(command.kind === 'write' ? { ...command, bytes: new Uint8Array(command.bytes) } : command);
    const leaders = queue.leaders.splice(0);
    let hasEnded = false;
    let failure: Error | undefined;
    this.commandsInFlight++;
    const outcome = new Promise<Error | undefined>((resolve) => {
      leader.send({ ...work, pages }, ({ bytes, error }) => {
        this.commandsInFlight--;
        hasEnded = true;
        queue.error ??= leaders.find((other) => other.error)?.error ?? (error && toError(error, pages));
        deliver(command, bytes);
        failure = queue.error;
        resolve(failure);
      });
    });
    if (command.kind === 'run') this.crew.callHelpers();
    return {
      hasEnded: () => hasEnded,
      error: () => failure,
      async wait(): Promise<void> {
        const error = await leader.waitFor(outcome);
        if (error) throw error;
      },
    };
  }
}

/** A write counts as short, since its bytes are copied on this thread in any case. */
function isShort(command: Command<WasmHandles>): boolean {
  if (command.kind === 'run') return command.plan.isShort;
  if (command.kind === 'write') return true;
  return (command.kind === 'read' ? command.bytes.length : command.byteLength) <= INLINE_BYTES;
}

function addressOf({ storage, offset }: BackendBinding<WasmHandles>): number {
  return storage.address + offset;
}

function toWork(command: Command<WasmHandles>): Work {
  switch (command.kind) {
    case 'write':
    case 'fill':
      return { ...command, destination: addressOf(command.destination) };
    case 'read':
      return { kind: 'read', source: addressOf(command.source), byteLength: command.bytes.length };
    case 'copy':
      return { ...command, destination: addressOf(command.destination), source: addressOf(command.source) };
    case 'run':
      return { kind: 'run', plan: command.plan.id, buffers: command.buffers.map(addressOf), sizes: command.sizes };
  }
}

function deliver(command: Command<WasmHandles>, bytes: Uint8Array | undefined): void {
  if (command.kind === 'read' && bytes) command.bytes.set(bytes);
}

/** In a worker, only allocating raises a RangeError. */
function toError({ name, message }: NonNullable<Reply['error']>, pages: number): Error {
  if (name !== 'RangeError') return new DeviceError(message);
  return new OutOfMemoryError(
    `the runtime has no room for ${pages * PAGE_BYTES} bytes of WebAssembly memory: ${message}`,
  );
}
