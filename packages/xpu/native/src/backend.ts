// The backend over any addon's device.
import { constants } from 'node:buffer';
import {
  type Backend,
  type BackendPlan,
  type Capabilities,
  type CodeFormat,
  type Command,
  type Completion,
  createEngine,
  type DeviceInfo,
  type Engine,
  type HostAccess,
  type KernelCode,
  type MemoryInterop,
  type MemoryKind,
  OutOfMemoryError,
  type QueueInterop,
  type Timer,
  UnimplementedError,
  valueBytesOf,
} from '@tsdnn/core';
import { stayAwake } from './awake.js';
import { ENDED, MEMORY_KINDS, type NativeDevice, type NativeHandles, type Ticket } from './device.js';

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

/** The values before the buffers in the block of `NativeDevice.run`. */
const RUN_HEADER_LENGTH = 4;

type RunCommand = Command<NativeHandles> & { kind: 'run' };

class NativeBackend implements Backend<NativeHandles> {
  readonly memoryKinds: readonly MemoryKind[];
  readonly otherFormats: readonly CodeFormat[];
  readonly hostAccess: HostAccess<NativeHandles>;
  readonly memoryInterop: MemoryInterop<NativeHandles>;
  readonly queueInterop?: QueueInterop<NativeHandles>;
  readonly timer?: Timer<NativeHandles>;
  readonly binaryOf?: (kernel: number) => Promise<Uint8Array>;
  readonly #wait: NativeDevice['wait'];
  #runBlock = new Float64Array(0);
  /** The run that the block holds. */
  #packed: RunCommand | undefined;

  constructor(
    readonly name: string,
    readonly device: DeviceInfo,
    readonly capabilities: Capabilities,
    private readonly native: NativeDevice,
  ) {
    const { memoryKinds, otherFormats, hasBinaries, hasTimer, handles } = native.describe();
    this.memoryKinds = memoryKinds.map((kind) => MEMORY_KINDS[kind]);
    this.otherFormats = otherFormats;
    // A CPU's threads need the core that this one would keep busy.
    this.#wait = device.kind === 'gpu' ? (queue, ticket) => stayAwake(native.wait(queue, ticket)) : native.wait;
    this.hostAccess = {
      view: ({ storage, offset }, byteLength) => {
        if (byteLength <= constants.MAX_LENGTH) return native.view(storage, offset, byteLength);
        throw new OutOfMemoryError(`a mapping holds at most ${constants.MAX_LENGTH} bytes; map a sub-storage instead`);
      },
      detach: native.detach,
    };
    this.memoryInterop = shareMemory(native);
    if (Object.keys(handles).length > 0) this.queueInterop = shareQueues(native, handles);
    if (hasTimer) this.timer = { createQueue: native.createTimedQueue, lastTimes: native.lastTimes };
    if (hasBinaries) this.binaryOf = native.binaryOf;
  }

  allocate(byteLength: number, kind: MemoryKind): number {
    return this.native.allocate(byteLength, MEMORY_KINDS.indexOf(kind));
  }

  load(code: KernelCode): Promise<number[]> {
    if (code.format === 'ir') throw new UnimplementedError('an addon loads only finished code, not the kernel IR');
    const kernels = code.kernels.map((signature) => ({
      ...signature,
      parameters: signature.parameters?.map((parameter) => valueBytesOf(parameter) || parameter),
    }));
    return this.native.load(code.format, 'source' in code ? code.source : code.bytes, kernels);
  }

  record(plan: BackendPlan<NativeHandles>): number {
    return this.native.record(plan);
  }

  createQueue(): number {
    return this.native.createQueue();
  }

  submit(queue: number, command: Command<NativeHandles>): Completion | undefined {
    const wait = this.#wait;
    if (command.kind !== 'run') return completionOf(this.native, queue, this.#transfer(queue, command), wait);
    if (command !== this.#packed) this.#pack(command);
    this.#runBlock[0] = queue;
    return completionOf(this.native, queue, this.native.run(this.#runBlock), wait);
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

  #transfer(queue: number, command: Exclude<Command<NativeHandles>, RunCommand>): Ticket {
    switch (command.kind) {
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

  /** Writes all but the queue. */
  #pack(command: RunCommand): void {
    const { plan, buffers, sizes } = command;
    const length = RUN_HEADER_LENGTH + 2 * buffers.length + sizes.length;
    if (this.#runBlock.length < length) this.#runBlock = new Float64Array(length);
    const values = this.#runBlock;
    let next = 1;
    values[next++] = plan;
    values[next++] = buffers.length;
    values[next++] = sizes.length;
    for (const { storage, offset } of buffers) {
      values[next++] = storage;
      values[next++] = offset;
    }
    for (const size of sizes) values[next++] = size;
    this.#packed = command;
  }
}

function completionOf(native: NativeDevice, queue: number, ticket: Ticket, wait = native.wait): Completion | undefined {
  return ticket === ENDED ? undefined : inFlight(native, queue, ticket, wait);
}

/** Apart from `completionOf`, which would otherwise allocate these closures' scope in every call. */
function inFlight(native: NativeDevice, queue: number, ticket: Ticket, wait: NativeDevice['wait']): Completion {
  return {
    hasEnded: () => native.hasEnded(queue, ticket),
    wait: () => wait(queue, ticket),
    error: () => native.errorOf(queue, ticket),
  };
}

function shareMemory(native: NativeDevice): MemoryInterop<NativeHandles> {
  return {
    handleOf: native.dataHandleOf,
    borrow: (handle, byteLength) => {
      const isBuffer = 'buffer' in handle;
      const storage = native.borrow(isBuffer ? handle.buffer : handle.pointer, isBuffer, byteLength);
      return { storage, kind: MEMORY_KINDS[native.kindOf(storage)] };
    },
  };
}

function shareQueues(native: NativeDevice, handles: Readonly<Record<string, bigint>>): QueueInterop<NativeHandles> {
  return {
    handles,
    handleOf: native.queueHandleOf,
    wrap: native.wrapQueue,
    importEvent: (queue, handle) => completionOf(native, queue, native.importEvent(queue, handle)),
    exportEvent: (queue) => {
      const { ticket, event, handle } = native.exportEvent(queue);
      return { event, handle, completion: completionOf(native, queue, ticket) };
    },
  };
}
