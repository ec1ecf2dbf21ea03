// A whole adapter: WebAssembly kernels on the calling thread. Every command has ended when `submit` returns.
import {
  type Backend,
  type BackendBinding,
  type BackendPlan,
  BuildError,
  type Capabilities,
  type Command,
  createEngine,
  type DeviceInfo,
  type Engine,
  type KernelCode,
  OutOfMemoryError,
  resolveQuantity,
  WASM_RESERVED_BYTES,
} from '@tsdnn/core';

/** TypeScript declares it only together with the DOM. */
declare const WebAssembly: {
  Memory: new (limits: { initial: number; maximum: number }) => { readonly buffer: ArrayBuffer };
  instantiate(bytes: Uint8Array, imports: object): Promise<{ instance: { exports: Record<string, KernelEntry> } }>;
};

type KernelEntry = (argumentsAddress: number, x: number, y: number, z: number, localMemory: number) => void;

/** The memory holds a launch's arguments, then local memory, then the storages. Untouched pages cost nothing. */
const PAGE_BYTES = 2 ** 16;
const ARGUMENTS = PAGE_BYTES;
const LOCAL_MEMORY = WASM_RESERVED_BYTES;
const HEAP = LOCAL_MEMORY + 2 ** 21;
const MEMORY_BYTES = 2 ** 30;
const PAGES = MEMORY_BYTES / PAGE_BYTES;
const ALIGNMENT = 64;

interface Block {
  readonly start: number;
  readonly end: number;
}

interface TinyHandles {
  readonly storage: Block;
  readonly kernel: KernelEntry;
  readonly plan: BackendPlan<TinyHandles>;
  readonly queue: undefined;
}

export async function openTinyEngine(): Promise<Engine> {
  return createEngine(new TinyBackend());
}

class TinyBackend implements Backend<TinyHandles> {
  readonly name = 'tiny';
  readonly device: DeviceInfo = {
    engine: 'tiny:0',
    id: 'host',
    kind: 'cpu',
    name: 'One thread',
    vendor: '',
    driver: 'WebAssembly',
    memoryBytes: MEMORY_BYTES - HEAP,
  };
  readonly capabilities: Capabilities = {
    codeFormat: 'wasm',
    features: [],
    schedule: 'vector',
    vectorBytes: 16,
    vectorRegisters: 12,
    level1Bytes: 2 ** 15,
    level2Bytes: 2 ** 18,
    computeUnits: 1,
    localMemoryBytes: HEAP - LOCAL_MEMORY,
    alignment: ALIGNMENT,
    maxAllocationBytes: MEMORY_BYTES - HEAP,
    maxKernelBuffers: 256,
    maxGroups: [2 ** 31 - 1, 2 ** 31 - 1, 2 ** 31 - 1],
    slowCompilation: false,
  };

  private readonly memory = new WebAssembly.Memory({ initial: PAGES, maximum: PAGES });
  /** In the order of their addresses. The last one marks the end of the memory. */
  private blocks: Block[] = [{ start: MEMORY_BYTES, end: MEMORY_BYTES }];

  allocate(byteLength: number): Block {
    const size = Math.ceil(byteLength / ALIGNMENT) * ALIGNMENT;
    let start = HEAP;
    for (const [position, next] of this.blocks.entries()) {
      if (start + size <= next.start) {
        this.blocks.splice(position, 0, { start, end: start + size });
        return this.blocks[position];
      }
      start = next.end;
    }
    throw new OutOfMemoryError(`tiny:0 has no free range of ${byteLength} bytes`);
  }

  /** No command is ever in flight, so a block can be used again at once. Other handles need no freeing. */
  free(handle: unknown): void {
    this.blocks = this.blocks.filter((block) => block !== handle);
  }

  async load(code: KernelCode): Promise<KernelEntry[]> {
    try {
      const { bytes } = code as { readonly bytes: Uint8Array };
      const { instance } = await WebAssembly.instantiate(bytes, { tsdnn: { memory: this.memory } });
      return code.kernels.map(({ name }) => instance.exports[name]);
    } catch (error) {
      throw new BuildError('WebAssembly refused the module', String(error));
    }
  }

  record(plan: TinyHandles['plan']): TinyHandles['plan'] {
    return plan;
  }

  createQueue(): undefined {
    return undefined;
  }

  submit(_queue: undefined, command: Command<TinyHandles>): undefined {
    if (command.kind === 'run') this.run(command);
    else if (command.kind === 'write') this.range(command.destination, command.bytes.length).set(command.bytes);
    else if (command.kind === 'read') command.bytes.set(this.range(command.source, command.bytes.length));
    else if (command.kind === 'fill') this.range(command.destination, command.byteLength).fill(command.byte);
    else this.range(command.destination, command.byteLength).set(this.range(command.source, command.byteLength));
  }

  private range({ storage, offset }: BackendBinding<TinyHandles>, byteLength: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, storage.start + offset, byteLength);
  }

  private run({ plan, buffers: slots, sizes }: Command<TinyHandles> & { kind: 'run' }): void {
    for (const { kernel, buffers, scalars, groups } of plan.launches) {
      const addresses = buffers.map((buffer) => {
        const { storage, offset } = 'slot' in buffer ? slots[buffer.slot] : { storage: buffer.storage, offset: 0 };
        return storage.start + offset + resolveQuantity(buffer.offset, sizes);
      });
      const values = [...addresses, ...scalars.map((scalar) => resolveQuantity(scalar, sizes))];
      new BigInt64Array(this.memory.buffer, ARGUMENTS).set(values.map(BigInt));
      const [width, height, depth] = groups.map((count) => resolveQuantity(count, sizes));
      for (let z = 0; z < depth; z++) {
        for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) kernel(ARGUMENTS, x, y, z, LOCAL_MEMORY);
      }
    }
  }
}
