// The backend over any addon's device. include/tsdnn/session.h is the other side.
import {
  type Backend,
  type BackendPlan,
  type Capabilities,
  type Command,
  type Completion,
  createEngine,
  type DeviceInfo,
  type Engine,
  type KernelCode,
  type KernelSignature,
  UnimplementedError,
} from '@tsdnn/core';

interface NativeHandles {
  readonly storage: number;
  readonly kernel: number;
  readonly plan: number;
  readonly queue: number;
}

/** Numbers a command in flight. */
type Ticket = number;

/** The ticket of a command that ended as it was submitted. */
const ENDED: Ticket = 0;

export interface NativeDevice {
  allocate(byteLength: number): number;
  load(body: string | Uint8Array, kernels: readonly KernelSignature[]): Promise<number[]>;
  record(plan: BackendPlan<NativeHandles>): number;
  createQueue(): number;
  free(handle: number): void;
  write(queue: number, storage: number, offset: number, bytes: Uint8Array): Ticket;
  read(queue: number, storage: number, offset: number, bytes: Uint8Array): Ticket;
  copy(queue: number, to: number, toOffset: number, from: number, fromOffset: number, byteLength: number): Ticket;
  fill(queue: number, storage: number, offset: number, byte: number, byteLength: number): Ticket;
  /** The queue, the plan, the counts of buffers and of sizes, each buffer's storage and offset, and the sizes. */
  run(values: Float64Array): Ticket;
  follow(queue: number, leader: number): void;
  hasEnded(queue: number, ticket: Ticket): boolean;
  wait(queue: number, ticket: Ticket): Promise<void>;
  /** Blocks until no thread is inside a driver. Loads that have not started never will. */
  prepareForExit(): void;
  /** Stops the device's threads. Later calls of the other methods throw. */
  close(): void;
}

const openDevices = new Set<NativeDevice>();

/** `process.exit` runs a driver's destructors without closing its devices, which crashes a build under way. */
function prepareForExit(): void {
  for (const device of openDevices) device.prepareForExit();
}

export function createNativeEngine(
  name: string,
  device: DeviceInfo,
  capabilities: Capabilities,
  native: NativeDevice,
): Engine {
  if (openDevices.size === 0) process.on('exit', prepareForExit);
  openDevices.add(native);
  return createEngine(new NativeBackend(name, device, capabilities, native));
}

/** The values before the buffers in the argument of `NativeDevice.run`. */
const RUN_HEADER_LENGTH = 4;

class NativeBackend implements Backend<NativeHandles> {
  #runValues = new Float64Array(0);

  constructor(
    readonly name: string,
    readonly device: DeviceInfo,
    readonly capabilities: Capabilities,
    private readonly native: NativeDevice,
  ) {}

  allocate(byteLength: number): number {
    return this.native.allocate(byteLength);
  }

  load(code: KernelCode): Promise<number[]> {
    if (code.format === 'ir') throw new UnimplementedError('an addon loads only finished code, not the kernel IR');
    return this.native.load('source' in code ? code.source : code.bytes, code.kernels);
  }

  record(plan: BackendPlan<NativeHandles>): number {
    return this.native.record(plan);
  }

  createQueue(): number {
    return this.native.createQueue();
  }

  submit(queue: number, command: Command<NativeHandles>): Completion | undefined {
    const { native } = this;
    const ticket = this.#start(queue, command);
    if (ticket === ENDED) return undefined;
    return { hasEnded: () => native.hasEnded(queue, ticket), wait: () => native.wait(queue, ticket) };
  }

  follow(queue: number, leader: number): void {
    this.native.follow(queue, leader);
  }

  free(handle: number): void {
    this.native.free(handle);
  }

  close(): void {
    this.native.close();
    openDevices.delete(this.native);
    if (openDevices.size === 0) process.off('exit', prepareForExit);
  }

  #start(queue: number, command: Command<NativeHandles>): Ticket {
    switch (command.kind) {
      case 'run':
        return this.native.run(this.#packRun(queue, command));
      case 'write':
        return this.native.write(queue, command.destination.storage, command.destination.offset, command.bytes);
      case 'read':
        return this.native.read(queue, command.source.storage, command.source.offset, command.bytes);
      case 'copy': {
        const { destination: to, source: from, byteLength } = command;
        return this.native.copy(queue, to.storage, to.offset, from.storage, from.offset, byteLength);
      }
      case 'fill': {
        const { destination: to, byte, byteLength } = command;
        return this.native.fill(queue, to.storage, to.offset, byte, byteLength);
      }
    }
  }

  #packRun(queue: number, { plan, buffers, sizes }: Command<NativeHandles> & { kind: 'run' }): Float64Array {
    const length = RUN_HEADER_LENGTH + 2 * buffers.length + sizes.length;
    if (this.#runValues.length < length) this.#runValues = new Float64Array(length);
    const values = this.#runValues;
    let next = 0;
    values[next++] = queue;
    values[next++] = plan;
    values[next++] = buffers.length;
    values[next++] = sizes.length;
    for (const { storage, offset } of buffers) {
      values[next++] = storage;
      values[next++] = offset;
    }
    for (const size of sizes) values[next++] = size;
    return values;
  }
}
