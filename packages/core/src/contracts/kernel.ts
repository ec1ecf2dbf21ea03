// Finished code, as an adapter receives and loads it.
import type { Resource } from '../resource.js';
import type { Engine } from './engine.js';
import type { TensorMap } from './matrix-unit.js';
import type { Binding } from './storage.js';

export type ScalarType = 's8' | 'u8' | 's16' | 'u16' | 's32' | 'u32' | 's64' | 'u64' | 'f32' | 'f64';

/** A pointer to global memory that is read or written, one to local memory, a scalar, or a vector or struct. */
export type KernelParameter = 'read' | 'write' | 'local' | ScalarType | { readonly byteLength: number };

/** A binding for a buffer, a count of bytes for local memory, and for a value a number or its exact bytes. */
export type KernelArgument = Binding | number | bigint | ArrayBufferView;

/** Threads along one to three axes, x first, and optionally how many of them make a group. */
export type ThreadRange =
  readonly number[] | { readonly global: readonly number[]; readonly local?: readonly number[] };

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
  /** With the feature `bulk-copies`. The adapter describes them to the device for the arguments of each launch. */
  readonly tensorMaps?: readonly TensorMap[];
  /** With the feature `early-starts`: it may start before its plan's earlier launches end, since its code waits for them. */
  readonly startsEarly?: boolean;
  /** For machine code: where the kernel starts. Default: 0. */
  readonly entryOffset?: number;
  /**
   * For a kernel that does not follow its format's convention; `ordinarySignature` makes it. Each buffer is then one
   * pointer. In a launch, local memory takes one scalar, and a value one for each four of its bytes.
   */
  readonly parameters?: readonly KernelParameter[];
}

/** Macros by name. A string is code of one line. */
export type Defines = Readonly<Record<string, number | bigint | string>>;

/** `CodeFormat` gives the calling convention of each format. `binary` is what `Kernel.binary` returns. */
export type KernelCode = { readonly kernels: readonly KernelSignature[] } & (
  | { readonly format: 'x64' | 'wasm' | 'spirv' | 'binary'; readonly bytes: Uint8Array }
  | { readonly format: 'opencl-c'; readonly source: string; readonly defines?: Defines }
  | { readonly format: 'ptx' | 'wgsl'; readonly source: string }
  | { readonly format: 'ir'; readonly functions: readonly unknown[] }
);

/** The kernels of one `KernelCode` share a module, which is unloaded when they and their plans are all gone. */
export interface Kernel extends Resource {
  readonly engine: Engine;
  readonly name: string;
  readonly signature: KernelSignature;
  /** The whole module, compiled for this device and driver. Where the device has no binaries, it is the code. */
  binary(): Promise<Uint8Array>;
}
