// Makes an Engine of a backend.
import { checkChoice, checkInteger, checkNativeHandle, checkOptions, describeValue } from '../checks.js';
import type { Capabilities, DeviceInfo } from '../contracts/device.js';
import type { Engine } from '../contracts/engine.js';
import type { Kernel, KernelCode } from '../contracts/kernel.js';
import type { Plan, PlanDescription } from '../contracts/plan.js';
import type { AllocateOptions, DataHandle, MemoryKind, MemoryStorage } from '../contracts/storage.js';
import type { Stream, StreamOptions } from '../contracts/stream.js';
import { DisposedError, InvalidArgumentError } from '../errors.js';
import { BaseResource } from '../resource.js';
import { Allocator } from './allocator.js';
import type { Backend, Handles } from './backend.js';
import { Counted, Owner } from './counted.js';
import { binarySourceOf, EngineKernel } from './kernel.js';
import { checkKernelCode, formatsOf } from './kernel-code.js';
import { Lanes } from './lanes.js';
import { interopOf, OpenBackend } from './open-backend.js';
import { CheckedPlan, EnginePlan } from './plan.js';
import { EngineStorage } from './storage.js';
import { EngineStream } from './stream.js';

/** The engine takes over `backend`, and closes it in the end. */
export function createEngine<Own extends Handles>(backend: Backend<Own>): Engine {
  // Handles only ever go back to the backend that made them, so their types can be forgotten.
  return new BackendEngine(backend as unknown as Backend);
}

class BackendEngine extends BaseResource implements Engine {
  readonly name: string;
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  readonly memoryKinds: readonly MemoryKind[];
  readonly codeFormats: readonly KernelCode['format'][];
  readonly hasBinaries: boolean;
  readonly native: Readonly<Record<string, bigint>>;
  readonly stream: Stream;
  readonly #open: OpenBackend;
  readonly #allocator: Allocator;
  readonly #owner = new Owner();

  constructor(backend: Backend) {
    super();
    this.#open = new OpenBackend(backend);
    this.#allocator = new Allocator(this.#open);
    this.#owner.adopt(this, this.#open.share);
    this.#owner.adopt(this, new Counted(this.#allocator, freeAllRaw));
    this.name = backend.name;
    this.device = Object.freeze(backend.device);
    this.capabilities = Object.freeze(backend.capabilities);
    this.memoryKinds = this.#allocator.kinds;
    this.codeFormats = Object.freeze(formatsOf(backend));
    this.hasBinaries = backend.binaryOf !== undefined;
    this.native = Object.freeze({ ...backend.queueInterop?.handles });
    this.stream = this.createStream();
  }

  createStream(options: StreamOptions = {}): Stream {
    const open = this.#alive();
    checkOptions('options', options, ['order', 'native']);
    const { order = 'in-order', native } = options;
    checkChoice('order', order, native === undefined ? ['in-order', 'out-of-order'] : ['in-order']);
    const handle =
      native === undefined
        ? open.backend.createQueue()
        : interopOf(open.backend, 'queueInterop').wrap(checkNativeHandle('native', native));
    return new EngineStream(this, this.#owner, new Lanes(open, handle, order === 'in-order'));
  }

  allocate(byteLength: number, options?: AllocateOptions): MemoryStorage {
    this.#alive();
    if (options !== undefined) checkOptions('options', options, ['kind', 'contents']);
    const contents = checkContents(options?.contents, checkInteger('byteLength', byteLength));
    const place = { allocation: this.#allocator.allocate(byteLength, options?.kind), offset: 0 };
    const storage = new EngineStorage(this, this.#owner, this.#allocator, place, byteLength);
    if (contents === undefined) return storage;
    return storage.initialize(() =>
      contents === 'zeros' ? this.stream.fill({ storage }, 0, byteLength) : this.stream.write({ storage }, contents),
    );
  }

  borrow(handle: DataHandle, byteLength: number): MemoryStorage {
    this.#alive();
    const place = this.#allocator.borrow(handle, checkInteger('byteLength', byteLength));
    return new EngineStorage(this, this.#owner, this.#allocator, place, byteLength);
  }

  allocateRaw(byteLength: number, kind?: MemoryKind): DataHandle {
    this.#alive();
    return this.#allocator.allocateRaw(checkInteger('byteLength', byteLength), kind);
  }

  freeRaw(handle: DataHandle): void {
    this.#alive();
    this.#allocator.freeRaw(handle);
  }

  async load(code: KernelCode): Promise<Kernel[]> {
    const open = this.#alive();
    const checked = checkKernelCode(code, open.backend);
    const binarySource = binarySourceOf(open.backend, checked);
    open.share.retain();
    try {
      const handles = await open.backend.load(checked);
      const kernels = handles.map(
        (handle, at) => new EngineKernel(this, this.#owner, open.count(handle), checked.kernels[at], binarySource),
      );
      if (!this.disposed) return kernels;
      this.#owner.dropAll();
      throw new DisposedError('engine');
    } finally {
      open.share.release();
    }
  }

  record(description: PlanDescription): Plan {
    const open = this.#alive();
    const checked = new CheckedPlan(this, description);
    const held = open.count(open.backend.record(checked.backendPlan), checked.parts);
    return new EnginePlan(this, this.#owner, held, checked);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    this.dispose();
    await this.#open.closed;
  }

  protected release(): void {
    this.#owner.dropAll();
  }

  #alive(): OpenBackend {
    if (this.disposed) throw new DisposedError('engine');
    return this.#open;
  }
}

/** Not a closure, which would pin the engine. */
function freeAllRaw(allocator: Allocator): void {
  allocator.freeAllRaw();
}

function checkContents(contents: AllocateOptions['contents'], byteLength: number): AllocateOptions['contents'] {
  const isView = ArrayBuffer.isView(contents);
  if (isView ? contents.byteLength === byteLength : contents === undefined || contents === 'zeros') return contents;
  const found = isView ? `${contents.byteLength} bytes` : describeValue(contents);
  throw new InvalidArgumentError('contents', `expected "zeros" or a typed array of ${byteLength} bytes, got ${found}`);
}
