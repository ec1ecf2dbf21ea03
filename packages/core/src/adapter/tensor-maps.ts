// Checks the tensor maps of a signature, as far as an adapter relies on them. The driver checks its own limits.
import { checkArrayLength, checkInteger, checkObject } from '../checks.js';
import type { TensorMap } from '../contracts/matrix-unit.js';
import { InvalidArgumentError } from '../errors.js';

/** At 128 bytes each, they take a quarter of the room for parameters. */
export const MAX_TENSOR_MAPS = 8;
export const MAX_TENSOR_AXES = 5;

/** The channels and the batch are no part of a window. */
const AXES_BESIDE_WINDOW = 2;
const ELEMENT_BYTES: readonly unknown[] = [1, 2, 4];
const INTEGER_LIMIT = 2 ** 31 - 1;

/** Returns copies. `buffers` and `scalars` count the kernel's arguments. */
export function checkTensorMaps(
  argument: string,
  maps: readonly TensorMap[],
  buffers: number,
  scalars: number,
): readonly TensorMap[] {
  return Array.from(checkArrayLength(argument, maps, 0, MAX_TENSOR_MAPS), (given, at) => {
    const name = `${argument}[${at}]`;
    const { buffer, elementBytes, rounds, offset, sizes, strides, box, window } = checkObject(name, given);
    const rank = checkArrayLength(`${name}.sizes`, sizes, 1, MAX_TENSOR_AXES).length;
    const size = (value: TensorMap['offset']): TensorMap['offset'] =>
      typeof value === 'number'
        ? checkInteger(name, value)
        : { scalar: checkInteger(`${name}.scalar`, checkObject(name, value).scalar, 0, scalars - 1) };
    const integer = (value: number, least: number): number => checkInteger(name, value, least, INTEGER_LIMIT);
    if (!ELEMENT_BYTES.includes(elementBytes)) {
      throw new InvalidArgumentError(`${name}.elementBytes`, `expected one of ${ELEMENT_BYTES.join(', ')}`);
    }
    const windowRank = Math.max(1, rank - AXES_BESIDE_WINDOW);
    return {
      buffer: checkInteger(`${name}.buffer`, buffer, 0, buffers - 1),
      elementBytes,
      ...(rounds === true && elementBytes === Float32Array.BYTES_PER_ELEMENT && { rounds }),
      offset: size(offset),
      sizes: Array.from(sizes, size),
      strides: Array.from(checkArrayLength(`${name}.strides`, strides, rank - 1, rank - 1), size),
      box: Array.from(checkArrayLength(`${name}.box`, box, rank, rank), (length) => integer(length, 1)),
      ...(window && {
        window: Array.from(checkArrayLength(`${name}.window`, window, windowRank, windowRank), (axis) => ({
          first: integer(checkObject(`${name}.window`, axis).first, -INTEGER_LIMIT),
          overhang: integer(axis.overhang, -INTEGER_LIMIT),
          step: integer(axis.step, 1),
        })),
      }),
    };
  });
}
