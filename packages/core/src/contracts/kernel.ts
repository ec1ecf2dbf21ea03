// Finished code, as an adapter receives and loads it.
import type { Resource } from '../resource.js';
import type { Engine } from './engine.js';

export interface KernelSignature {
  /** An identifier. It never holds a user's text. */
  readonly name: string;
  /** What the kernel does to each buffer. `write` includes reading. */
  readonly buffers: readonly ('read' | 'write')[];
  /** The number of integer arguments, which follow the buffers. */
  readonly scalars: number;
  /** Threads in a group, along x, y and z. All ones under the vector schedule. */
  readonly groupSize: readonly [number, number, number];
  readonly localMemoryBytes: number;
  /** For machine code: where the kernel starts. Default: 0. */
  readonly entryOffset?: number;
}

/** `CodeFormat` gives the calling convention of each format. */
export type KernelCode = { readonly kernels: readonly KernelSignature[] } & (
  | { readonly format: 'x64' | 'wasm' | 'spirv'; readonly bytes: Uint8Array }
  | { readonly format: 'opencl-c' | 'ptx' | 'wgsl'; readonly source: string }
  | { readonly format: 'ir'; readonly functions: readonly unknown[] }
);

/** The kernels of one `KernelCode` share a module, which is unloaded when they and their plans are all gone. */
export interface Kernel extends Resource {
  readonly engine: Engine;
  readonly signature: KernelSignature;
}
