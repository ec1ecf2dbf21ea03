// Buffers: typed memory that remembers its uses, so that accessors order commands by themselves.
import {
  arrayTypeOf,
  BaseResource,
  byteLengthOf,
  checkChoice,
  checkHostTensor,
  checkInteger,
  checkOptions,
  type DataType,
  DisposedError,
  dataTypes,
  type Mapping,
  type MemoryStorage,
  type Stream,
  type TypedArray,
} from '@tsdnn/core';
import { type Context, checkContext } from './context.js';
import { type AccessMode, accessModes, Hazards } from './hazards.js';
import { HostEvent } from './host-event.js';

/** A buffer either starts with a copy of `data`, or has `length` zeros. `dtype` is f32 unless the data tells. */
export type BufferOptions = { readonly dtype?: DataType } & (
  | { readonly data: TypedArray; readonly length?: undefined }
  | { readonly length: number; readonly data?: undefined }
);

export class SyclBuffer extends BaseResource {
  readonly dtype: DataType;
  readonly length: number;
  /** For the queues. Other code gets at the memory through an accessor, which keeps the order. */
  readonly state: { readonly storage: MemoryStorage; readonly hazards: Hazards };
  /** Out of order, so that a host accessor that has to wait holds up nothing else. */
  #hostStream: Stream | undefined;

  constructor(
    readonly context: Context,
    options: BufferOptions,
  ) {
    super();
    checkOptions('options', options, ['data', 'length', 'dtype']);
    const { data } = options;
    this.length = checkInteger('options.length', options.length ?? data?.length);
    this.dtype = data
      ? checkHostTensor('options', { shape: [this.length], data, dtype: options.dtype }).dtype
      : checkChoice('options.dtype', options.dtype ?? 'f32', dataTypes);
    const byteLength = byteLengthOf(this.dtype, this.length);
    const storage = checkContext(context).engine.allocate(byteLength, { contents: data ?? 'zeros' });
    this.state = { storage, hazards: new Hazards() };
  }

  override get disposed(): boolean {
    return this.state.storage.disposed;
  }

  /**
   * The elements on the host, after the commands submitted so far. Those submitted from now on that conflict with it
   * wait until it is disposed.
   */
  async hostAccess(mode: AccessMode = 'read_write'): Promise<HostAccessor> {
    if (this.disposed) throw new DisposedError('buffer');
    const { storage, hazards } = this.state;
    const waitFor = hazards.dependenciesOf(checkChoice('mode', mode, accessModes));
    let end: (outcome: PromiseLike<unknown>) => void = () => undefined;
    const released = new Promise((resolve) => {
      end = resolve;
    });
    hazards.record(mode, new HostEvent(released));
    this.#hostStream ??= this.context.engine.createStream({ order: 'out-of-order' });
    const mapping = storage.map({ stream: this.#hostStream, waitFor, access: mode === 'read' ? 'read' : 'write' });
    mapping.catch(() => end(mapping));
    return new HostAccessor(await mapping, this.dtype, end);
  }

  /** A copy of the elements, after the commands submitted so far. */
  async read(): Promise<TypedArray> {
    using accessor = await this.hostAccess('read');
    return accessor.data.slice();
  }

  protected release(): void {
    this.state.storage.dispose();
    this.#hostStream?.dispose();
  }
}

export class HostAccessor extends BaseResource {
  /** It becomes empty when the accessor or its buffer is disposed. */
  readonly data: TypedArray;

  constructor(
    private readonly mapping: Mapping,
    dtype: DataType,
    private readonly end: (outcome: PromiseLike<unknown>) => void,
  ) {
    super();
    this.data = new (arrayTypeOf(dtype))(mapping.buffer);
  }

  protected release(): void {
    this.end(this.mapping.disposed ? Promise.resolve() : this.mapping.unmap());
  }
}
