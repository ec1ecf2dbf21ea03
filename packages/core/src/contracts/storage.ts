// Untyped memory that an engine owns.
import type { Resource } from '../resource.js';
import type { Engine } from './engine.js';

/** Its contents are undefined until written. Streams move bytes in and out. */
export interface MemoryStorage extends Resource {
  readonly engine: Engine;
  readonly byteLength: number;
}

/** A position in a storage: what a kernel takes as a buffer. */
export interface Binding {
  readonly storage: MemoryStorage;
  /** In bytes. Default: 0. */
  readonly offset?: number;
}
