// Untyped memory that an engine owns or borrows.
import type { Resource } from '../resource.js';
import type { Engine } from './engine.js';
import type { EnqueueOptions, Event } from './stream.js';

/** Where memory lives. `shared` moves between host and device. `unknown` is borrowed memory that no driver can place. */
export type MemoryKind = 'host' | 'device' | 'shared' | 'unknown';

/** Memory as native code names it: an address, or a driver's buffer object such as a `cl_mem`. */
export type DataHandle = { readonly pointer: bigint } | { readonly buffer: bigint; readonly offset?: number };

export interface AllocateOptions {
  /** One of the engine's `memoryKinds`. Default: the first. */
  readonly kind?: MemoryKind;
  /** What the storage starts with, for every stream. Default: undefined bytes. */
  readonly contents?: 'zeros' | ArrayBufferView;
}

export interface MapOptions extends EnqueueOptions {
  /** `write`, the default, includes reading. Changes under `read` may or may not reach the storage. */
  readonly access?: 'read' | 'write';
}

/** A storage's bytes on the host. No command may use them meanwhile. Disposing it unmaps it. */
export interface Mapping extends Resource {
  /** It is detached, and its views become empty, at `unmap` or when the storage is disposed or gets another handle. */
  readonly buffer: ArrayBuffer;
  /** The event ends when the storage holds the changes. It is on the stream that made the mapping. */
  unmap(): Event;
}

/** Streams move bytes in and out. */
export interface MemoryStorage extends Resource {
  readonly engine: Engine;
  readonly byteLength: number;
  readonly kind: MemoryKind;
  /** Whether `map` gives the memory itself, and not a copy. */
  readonly hostAccessible: boolean;
  /** For native code. It is valid while the storage lives. */
  getHandle(): DataHandle;
  /** Borrows other memory, as `engine.borrow` does. Earlier commands, plans and sub-storages keep the old. */
  setHandle(handle: DataHandle): void;
  /** Resolves when the stream's turn has come. */
  map(options?: MapOptions): Promise<Mapping>;
  /** A part of this storage, which keeps the memory alive. `offset` is a multiple of the engine's alignment. */
  subStorage(offset: number, byteLength?: number): MemoryStorage;
  /** New memory of the same kind, with the bytes as they are at the stream's turn. Any stream can use it at once. */
  clone(options?: EnqueueOptions): MemoryStorage;
  /** How many bytes after the start of `other` this one starts, or nothing if the two cannot overlap. */
  offsetFrom(other: MemoryStorage): number | undefined;
}

/** A position in a storage: what a kernel takes as a buffer. */
export interface Binding {
  readonly storage: MemoryStorage;
  /** In bytes. Default: 0. */
  readonly offset?: number;
}
