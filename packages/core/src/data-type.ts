// Element types, under oneDNN's names, and the typed arrays that hold them on the host.

const DATA_TYPES = {
  f64: { bits: 64, array: Float64Array },
  f32: { bits: 32, array: Float32Array },
  f16: { bits: 16, array: Uint16Array },
  bf16: { bits: 16, array: Uint16Array },
  f8_e5m2: { bits: 8, array: Uint8Array },
  f8_e4m3: { bits: 8, array: Uint8Array },
  e8m0: { bits: 8, array: Uint8Array },
  f4_e2m1: { bits: 4, array: Uint8Array },
  s64: { bits: 64, array: BigInt64Array },
  s32: { bits: 32, array: Int32Array },
  s8: { bits: 8, array: Int8Array },
  u8: { bits: 8, array: Uint8Array },
  s4: { bits: 4, array: Uint8Array },
  u4: { bits: 4, array: Uint8Array },
  boolean: { bits: 8, array: Uint8Array },
} as const;

export type DataType = keyof typeof DATA_TYPES;

export type TypedArray =
  Float64Array | Float32Array | BigInt64Array | Int32Array | Uint16Array | Int8Array | Uint8Array;

export interface TypedArrayConstructor {
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): TypedArray;
}

export const dataTypes: readonly DataType[] = Object.keys(DATA_TYPES) as DataType[];

export function bitsOf(dataType: DataType): number {
  return DATA_TYPES[dataType].bits;
}

/** The bytes that `count` elements take. Two 4-bit elements share a byte. */
export function byteLengthOf(dataType: DataType, count: number): number {
  return Math.ceil((count * bitsOf(dataType)) / 8);
}

/** Types that JavaScript lacks are held as their bits in an unsigned array. */
export function arrayTypeOf(dataType: DataType): TypedArrayConstructor {
  return DATA_TYPES[dataType].array;
}
