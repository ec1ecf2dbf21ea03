// NumPy's .npy files. npyjs does the format; this adds big-endian data, Fortran order and the checks that it lacks.
import {
  checkShape,
  type DataType,
  elementCount,
  formatShape,
  type HostTensor,
  InvalidArgumentError,
  type Shape,
} from '@tsdnn/core';
import { type DType, dump, float16ToFloat32, type NpyArray, parse, type TypedArray } from 'npyjs';
import { decoded } from './values.js';

const NPY_MAGIC = '\x93NUMPY';
const ZIP_MAGIC = 'PK';

/** NumPy's own reader refuses longer headers. */
const MAX_HEADER_BYTES = 10_000;

/** A type's code is its kind and its size in bytes. */
const NUMPY_TYPES: Readonly<Record<string, { readonly name: string; readonly dtype?: DataType }>> = {
  b1: { name: 'bool', dtype: 'boolean' },
  i1: { name: 'int8', dtype: 's8' },
  i2: { name: 'int16' },
  i4: { name: 'int32', dtype: 's32' },
  i8: { name: 'int64', dtype: 's64' },
  u1: { name: 'uint8', dtype: 'u8' },
  u2: { name: 'uint16' },
  u4: { name: 'uint32' },
  u8: { name: 'uint64' },
  f2: { name: 'float16', dtype: 'f16' },
  f4: { name: 'float32', dtype: 'f32' },
  f8: { name: 'float64', dtype: 'f64' },
};

const BYTE_SWAPS: Readonly<Record<string, 'swap16' | 'swap32' | 'swap64'>> = { 2: 'swap16', 4: 'swap32', 8: 'swap64' };

interface NumpyArray {
  readonly shape: Shape;
  /** Row-major, in the narrowest typed array that holds them. */
  readonly values: TypedArray;
  /** NumPy's name for the type in the file, such as `float64`. */
  readonly typeName: string;
}

/** `path` is for error messages. */
export function decodeNpy(path: string, contents: Uint8Array): NumpyArray {
  const refuse = (problem: string): never => {
    throw new InvalidArgumentError(path, problem);
  };
  // A copy, since it is changed below, and since npyjs needs the start of an ArrayBuffer.
  const bytes = Buffer.from(new Uint8Array(contents).buffer);
  const header = bytes.toString('latin1', 0, MAX_HEADER_BYTES);
  if (header.startsWith(ZIP_MAGIC)) refuse('is a zip archive, such as an .npz; save each array with numpy.save');
  if (!header.startsWith(NPY_MAGIC)) refuse('is not an .npy file; expected what numpy.save writes');
  const match = /('descr'\s*:\s*')([<>|])(\w+)/.exec(header);
  if (!match) return refuse('has a damaged header or a structured type; expected an array of plain numbers');
  const [, key, byteOrder, code] = match;
  if (!Object.hasOwn(NUMPY_TYPES, code)) {
    refuse(`holds the NumPy type ${code}; expected booleans, or real numbers of at most 8 bytes`);
  }

  // npyjs refuses big-endian types, and makes a plain array of booleans. So it is told of a type of the same size.
  bytes.write(`<${code === 'b1' ? 'u1' : code}`, match.index + key.length, 'latin1');
  let parsed: NpyArray<TypedArray>;
  try {
    parsed = parse(bytes.buffer, { convertFloat16: false }) as NpyArray<TypedArray>;
  } catch {
    return refuse('is cut short or damaged');
  }
  const { data, fortranOrder } = parsed;
  const shape = checkShape(`${path}: shape`, parsed.shape);
  if (data.length !== elementCount(shape)) {
    refuse(`expected ${elementCount(shape)} elements for its shape ${formatShape(shape)}, got ${data.length}`);
  }
  if (byteOrder === '>' && data.BYTES_PER_ELEMENT > 1) {
    bytes.subarray(data.byteOffset)[BYTE_SWAPS[data.BYTES_PER_ELEMENT]]();
  }
  const values = code === 'f2' ? new Float32Array(data as Uint16Array).map(float16ToFloat32) : data;
  return { shape, values: fortranOrder ? toRowMajor(values, shape) : values, typeName: NUMPY_TYPES[code].name };
}

/** A type that NumPy lacks is saved as a wider one. */
export function encodeNpy(tensor: Required<HostTensor>): Uint8Array {
  const code = Object.keys(NUMPY_TYPES).find((candidate) => NUMPY_TYPES[candidate].dtype === tensor.dtype);
  return code
    ? new Uint8Array(dump(tensor.data, [...tensor.shape], { dtype: code as DType }))
    : encodeNpy(decoded(tensor));
}

/** In Fortran order, the first axis varies fastest. */
function toRowMajor(values: TypedArray, shape: Shape): TypedArray {
  const result = values.slice();
  let written = 0;
  const visit = (axis: number, start: number, stride: number): void => {
    if (axis === shape.length) {
      result[written++] = values[start];
      return;
    }
    for (let index = 0; index < shape[axis]; index++) visit(axis + 1, start + index * stride, stride * shape[axis]);
  };
  if (values.length > 0) visit(0, 0, 1);
  return result;
}
