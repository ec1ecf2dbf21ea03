// What a device says about the units that multiply small matrices in one instruction.

/** A `tf32` is stored as an `f32`, whose low 13 bits the unit ignores. Bytes sum in `s32`, and the others in `f32`. */
export type FactorType = 'f16' | 'bf16' | 'tf32' | 's8' | 'u8';

/**
 * Which thread holds which element of a matrix.
 * - `quads`: NVIDIA's. Each 32 threads have 16 rows, and four neighbouring threads share a row.
 * - `columns`: Intel's. Each thread has one column.
 * - `opaque`: not told, so matrices come and go through local memory.
 */
export type FragmentLayout = 'quads' | 'columns' | 'opaque';

/** Adds the product of a left factor of `rows` by `terms` and a right one of `terms` by some columns to their sums. */
export interface MatrixUnit {
  /** What the factors may be. All have the same size. */
  readonly types: readonly FactorType[];
  /** Whether the two factors may be of different `types`. */
  readonly mixesTypes: boolean;
  /** The threads that work together: a run of them that starts at a multiple of this number. */
  readonly threads: number;
  readonly rows: number;
  readonly terms: number;
  /** The columns are a multiple of `columns`, up to `maxColumns`. */
  readonly columns: number;
  readonly maxColumns: number;
  readonly layout: FragmentLayout;
  /**
   * Whether it reads the right factor straight from local memory, and the left one too if asked, while its threads go
   * on. Otherwise both factors are in registers, and a product has ended with its instruction.
   */
  readonly isAsynchronous: boolean;
}

/** The tensor that a copy engine sees in a buffer argument. It moves boxes of it, and fills them with zeros outside. */
export interface TensorMap<Size = number | { readonly scalar: number }> {
  /** Among the kernel's buffer arguments. */
  readonly buffer: number;
  readonly elementBytes: 1 | 2 | 4;
  /** Whether its elements are `f32` that are rounded to the nearest `tf32` as they are loaded. */
  readonly rounds?: boolean;
  /** In elements, as are the strides. Each of these is a multiple of 16 bytes, and so is the buffer's own start. */
  readonly offset: Size;
  /** One to five axes, innermost first. */
  readonly sizes: readonly Size[];
  /** Of all axes but the innermost, whose elements are adjacent. */
  readonly strides: readonly Size[];
  /**
   * The elements of a box along each axis, at most 256. The innermost make one line in local memory, of 16, 32, 64 or
   * 128 bytes, and lines are swizzled. With `window`, the second number counts pixels, and the others are 1.
   */
  readonly box: readonly number[];
  /** For the axes of a convolution's source: channels, one to three of space, and the batch. */
  readonly window?: readonly WindowAxis[];
}

/**
 * A box's pixels run through the positions `first`, `first + step`… below `size + overhang` of each axis of space, and
 * then on into the next image. Each copy adds a shift of its own to them.
 */
export interface WindowAxis {
  readonly first: number;
  readonly overhang: number;
  readonly step: number;
}
