// Tensors in JavaScript's own memory: dense and row-major.
import { checkChoice, checkObject, describeValue } from './checks.js';
import { arrayTypeOf, byteLengthOf, type DataType, dataTypes, type TypedArray } from './data-type.js';
import { InvalidArgumentError } from './errors.js';
import { checkShape, elementCount, formatShape, type Shape } from './shape.js';

export interface HostTensor<Data extends ArrayBufferView = TypedArray> {
  readonly shape: Shape;
  readonly data: Data;
  /** Needed only where neither the array nor the receiver tells. */
  readonly dtype?: DataType;
}

/** By the arrays' own tags, which unlike `instanceof` also hold across realms and for Node's Buffer. */
const NATURAL_TYPES: Readonly<Record<string, DataType>> = {
  Float64Array: 'f64',
  Float32Array: 'f32',
  Float16Array: 'f16',
  BigInt64Array: 's64',
  Int32Array: 's32',
  Int8Array: 's8',
  Uint8Array: 'u8',
  Uint8ClampedArray: 'u8',
};

function arrayName(data: unknown): string {
  return ArrayBuffer.isView(data) ? (data as TypedArray)[Symbol.toStringTag] : '';
}

/** Checks that `data` is a typed array that can hold `dtype`. */
export function checkArray(argument: string, data: unknown, dtype: DataType): void {
  const expected = arrayTypeOf(dtype).name;
  if (arrayName(data) !== expected && NATURAL_TYPES[arrayName(data)] !== dtype) {
    throw new InvalidArgumentError(argument, `expected ${dtype} data in a ${expected}, got ${describeValue(data)}`);
  }
}

/** Checks that a tensor's shape, type and data agree with each other and with `expected`, and fills in its type. */
export function checkHostTensor(argument: string, tensor: HostTensor, expected?: DataType): Required<HostTensor> {
  const { shape: givenShape, data, dtype: givenType } = checkObject(argument, tensor, 'a tensor { shape, data }');
  const shape = checkShape(`${argument}.shape`, givenShape);
  if (!ArrayBuffer.isView(data) && (givenType ?? expected) === undefined) {
    throw new InvalidArgumentError(`${argument}.data`, `expected a typed array, got ${describeValue(data)}`);
  }
  const dtype = checkChoice(`${argument}.dtype`, givenType ?? expected ?? NATURAL_TYPES[arrayName(data)], dataTypes);
  if (expected !== undefined && dtype !== expected) {
    throw new InvalidArgumentError(`${argument}.dtype`, `expected ${expected}, got ${dtype}`);
  }
  checkArray(`${argument}.data`, data, dtype);
  const byteLength = byteLengthOf(dtype, elementCount(shape));
  if (data.byteLength !== byteLength) {
    throw new InvalidArgumentError(
      `${argument}.data`,
      `expected ${byteLength / data.BYTES_PER_ELEMENT} elements for the shape ${formatShape(shape)}, got ${data.length}`,
    );
  }
  return { shape, data, dtype };
}
