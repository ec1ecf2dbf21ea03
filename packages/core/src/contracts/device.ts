// What an engine says about its device. Generators choose schedules and emitters from this alone.
import type { MatrixUnit } from './matrix-unit.js';

export interface DeviceInfo {
  /** The name that opens it, such as `cpu:0` or `ocl:1`. */
  readonly engine: string;
  /** The same in every process on this machine, and different for each of an adapter's devices: a UUID if it has one. */
  readonly id: string;
  /** A driver that runs GPU code on the CPU reports `cpu`. */
  readonly kind: 'cpu' | 'gpu' | 'other';
  readonly name: string;
  readonly vendor: string;
  readonly driver: string;
  /** Infinity where the driver does not tell. */
  readonly memoryBytes: number;
}

/**
 * - `x64`: position-independent machine code. A kernel is a System V function
 *   `void (const uint64_t* arguments, int64_t x, int64_t y, int64_t z, void* localMemory)`, called once for each
 *   group. `arguments` holds the buffers' addresses, offsets added, and then the scalars. `localMemory` is the calling
 *   thread's own, and is aligned to 64 bytes.
 * - `opencl-c`: OpenCL C 1.2 source. A kernel takes a `global` pointer and a `long` offset in bytes for each buffer,
 *   and then a `long` for each scalar.
 * - `spirv`: a SPIR-V binary of the kernel flavour, with 64-bit addresses. Kernels take the arguments of `opencl-c`.
 * - `ptx`: PTX text. A kernel is an `.entry` that takes a `.u64` address for each buffer, offset added, and then an
 *   `.s64` for each scalar, and 128 bytes for each tensor map. Its local memory is the launch's dynamic shared memory.
 * - `wasm`: a WebAssembly module that imports `tsdnn.memory`, and exports each kernel under its name, as a function
 *   of five `i32` that mean what they do for `x64`. If `arguments` is 0, it returns at once. No buffer lies below
 *   `WASM_RESERVED_BYTES`. The features are `relaxed-simd`, and `shared-memory`, which says what kind to import.
 * - `wgsl`: WGSL source, with an entry point for each kernel. In group 0, binding 0 is a uniform of 32-bit words: a
 *   zero, the offset in bytes of each buffer, and then each scalar's low and high word. Whole storages follow from
 *   binding 1, as `wgslBindingsOf` says. With the feature `lane-stores`, threads may store to different lanes of one
 *   vector in local memory.
 * - `ir`: the kernel IR itself, for the checking interpreter.
 */
export type CodeFormat = 'x64' | 'wasm' | 'opencl-c' | 'spirv' | 'ptx' | 'wgsl' | 'ir';

interface CommonCapabilities {
  readonly codeFormat: CodeFormat;
  /**
   * Optional parts of the code format that kernels may use. For `x64`: `avx2` (with FMA), `avx512` (F, BW, DQ, VL),
   * `f16` (F16C), `dot-bytes` (VNNI) and `dot-bfloats` (AVX-512 BF16). For all but `wgsl`: `f64`.
   */
  readonly features: readonly string[];
  /** Groups that make progress at the same time: threads on a CPU, multiprocessors on a GPU. */
  readonly computeUnits: number;
  /** The most local memory that one group may use. */
  readonly localMemoryBytes: number;
  /** Every storage starts at a multiple of this many bytes. It is at least 64. */
  readonly alignment: number;
  readonly maxAllocationBytes: number;
  /** The most buffers that one kernel may take. */
  readonly maxKernelBuffers: number;
  /** A higher limit, for kernels that cannot be cut. Each launch then copies some of the buffers that it reads. */
  readonly maxGatheredBuffers?: number;
  /** Whether a storage that a launch writes should be none of its other buffers, even at another offset. */
  readonly separateBuffers?: boolean;
  /** The most groups of one launch along x, y and z. */
  readonly maxGroups: readonly [number, number, number];
  /** Whether loading a kernel takes so long that sizes which change should stay arguments. */
  readonly slowCompilation: boolean;
}

/** A group is one thread that works on wide vectors. */
export interface VectorCapabilities extends CommonCapabilities {
  readonly schedule: 'vector';
  readonly vectorBytes: number;
  readonly vectorRegisters: number;
  /** Whether a later compiler may put all loads of a loop's body before its arithmetic, so that each needs a register. */
  readonly loadsComeFirst?: boolean;
  /** Whether a core can start as many float additions as multiply-adds in a cycle, beside them. */
  readonly separateAdders?: boolean;
  /** The data caches of one core. */
  readonly level1Bytes: number;
  readonly level2Bytes: number;
  /** The cache that the cores share, where kernels can store past it. */
  readonly level3Bytes?: number;
}

/** A group is many threads that share local memory and meet at barriers. */
export interface WorkGroupCapabilities extends CommonCapabilities {
  readonly schedule: 'work-group';
  readonly maxGroupSize: number;
  /** The threads that run in step. Groups are fastest at a multiple of it. */
  readonly subgroupSize: number;
  /** The neighbouring threads, a power of two, that can swap values without local memory. Default: 1. */
  readonly swappingThreads?: number;
  /** Whether writing loops out costs more time in compiling than it saves, as where a CPU imitates a GPU. */
  readonly compactKernels?: boolean;
  /** The fastest first. Default: none. */
  readonly matrixUnits?: readonly MatrixUnit[];
}

export type Capabilities = VectorCapabilities | WorkGroupCapabilities;
