// Kernels with ordinary parameters, such as hand-written OpenCL C. Plans carry only buffers and integers, so each
// value travels as 32-bit words.
import { checkArrayLength, checkChoice, checkInteger, checkNumber, checkObject, describeValue } from '../checks.js';
import type { KernelArgument, KernelParameter, KernelSignature, ScalarType } from '../contracts/kernel.js';
import { InvalidArgumentError } from '../errors.js';

/** OpenCL promises 1024 bytes for all the arguments of a kernel. */
const MAX_VALUE_BYTES = 1024;
const MAX_PARAMETERS = 256;
const WORD_BYTES = 4;

const SCALAR_ARRAYS = {
  s8: Int8Array,
  u8: Uint8Array,
  s16: Int16Array,
  u16: Uint16Array,
  s32: Int32Array,
  u32: Uint32Array,
  s64: BigInt64Array,
  u64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array,
} as const satisfies Record<ScalarType, unknown>;

const NAMED_PARAMETERS = ['read', 'write', 'local', ...Object.keys(SCALAR_ARRAYS)] as Extract<
  KernelParameter,
  string
>[];

/** The signature of a kernel that takes `parameters`. Leave `groupSize` out unless the kernel requires one. */
export function ordinarySignature(
  name: string,
  parameters: readonly KernelParameter[],
  groupSize: KernelSignature['groupSize'] = [1, 1, 1],
): KernelSignature {
  return { name, groupSize, localMemoryBytes: 0, ...describeParameters('parameters', parameters) };
}

/** Checks the parameters, and derives the rest. */
export function describeParameters(
  argument: string,
  given: readonly KernelParameter[],
): Pick<KernelSignature, 'parameters' | 'buffers' | 'scalars'> {
  const parameters = Array.from(checkArrayLength(argument, given, 0, MAX_PARAMETERS), (parameter, index) => {
    const name = `${argument}[${index}]`;
    if (typeof parameter === 'string') return checkChoice(name, parameter, NAMED_PARAMETERS);
    const { byteLength } = checkObject(name, parameter, 'a type or { byteLength }');
    return Object.freeze({ byteLength: checkInteger(`${name}.byteLength`, byteLength, 1, MAX_VALUE_BYTES) });
  });
  return {
    parameters: Object.freeze(parameters),
    buffers: parameters.filter(isBuffer),
    scalars: parameters.reduce((count, parameter) => count + countScalars(parameter), 0),
  };
}

export function isBuffer(parameter: KernelParameter): parameter is 'read' | 'write' {
  return parameter === 'read' || parameter === 'write';
}

/** The size of a parameter that is passed by value. It is 0 for buffers and local memory. */
export function valueBytesOf(parameter: KernelParameter): number {
  if (typeof parameter === 'object') return parameter.byteLength;
  return isBuffer(parameter) || parameter === 'local' ? 0 : SCALAR_ARRAYS[parameter].BYTES_PER_ELEMENT;
}

function countScalars(parameter: KernelParameter): number {
  return parameter === 'local' ? 1 : Math.ceil(valueBytesOf(parameter) / WORD_BYTES);
}

/** The scalars that carry `value`, a number or the parameter's exact bytes. */
export function packValue(
  argument: string,
  parameter: Exclude<KernelParameter, 'read' | 'write' | 'local'>,
  value: KernelArgument,
): number[] {
  const view = typeof parameter === 'object' || ArrayBuffer.isView(value) ? value : encode(argument, parameter, value);
  const byteLength = valueBytesOf(parameter);
  if (!ArrayBuffer.isView(view) || view.byteLength !== byteLength) {
    const found = ArrayBuffer.isView(view) ? `${view.byteLength} bytes` : describeValue(view);
    throw new InvalidArgumentError(argument, `expected a typed array of ${byteLength} bytes, got ${found}`);
  }
  const words = new Uint32Array(countScalars(parameter));
  new Uint8Array(words.buffer).set(new Uint8Array(view.buffer, view.byteOffset, byteLength));
  return [...words];
}

function encode(argument: string, type: ScalarType, value: unknown): ArrayBufferView {
  if (type === 'f32' || type === 'f64') return SCALAR_ARRAYS[type].of(checkNumber(argument, value));
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) {
    const integer = BigInt(value as bigint | number);
    const array =
      type === 's64' || type === 'u64' ? SCALAR_ARRAYS[type].of(integer) : SCALAR_ARRAYS[type].of(Number(integer));
    if (BigInt(array[0]) === integer) return array;
  }
  throw new InvalidArgumentError(argument, `expected an integer that fits ${type}, got ${describeValue(value)}`);
}
