// A loaded kernel, and the module that it shares with the others of its code.
import type { Engine } from '../contracts/engine.js';
import type { Kernel, KernelCode, KernelSignature } from '../contracts/kernel.js';
import { DisposedError, UnimplementedError } from '../errors.js';
import type { Backend } from './backend.js';
import type { Counted, Owner } from './counted.js';
import { EngineResource } from './resources.js';

/** Gives the binary of the module that a backend's kernel belongs to. */
export type BinarySource = (handle: unknown) => Promise<Uint8Array>;

/** Where a backend has no binaries of its own, the code stands in for one. */
export function binarySourceOf(backend: Backend, code: KernelCode): BinarySource {
  if (backend.binaryOf) return backend.binaryOf.bind(backend);
  if (code.format === 'ir') return () => Promise.reject(new UnimplementedError('the kernel IR has no binary form'));
  const bytes = 'source' in code ? new TextEncoder().encode(code.source) : new Uint8Array(code.bytes);
  return async () => bytes.slice();
}

export class EngineKernel extends EngineResource<Counted> implements Kernel {
  readonly #binarySource: BinarySource;

  constructor(
    engine: Engine,
    owner: Owner,
    held: Counted,
    readonly signature: KernelSignature,
    binarySource: BinarySource,
  ) {
    super(engine, owner, held);
    this.#binarySource = binarySource;
  }

  get name(): string {
    return this.signature.name;
  }

  async binary(): Promise<Uint8Array> {
    if (this.disposed) throw new DisposedError('kernel');
    this.held.retain();
    try {
      return await this.#binarySource(this.held.value);
    } finally {
      this.held.release();
    }
  }
}
