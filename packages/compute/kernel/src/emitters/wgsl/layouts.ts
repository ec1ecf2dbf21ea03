// How buffers are declared. WGSL has no pointer casts, so a buffer is an array of one type, its cell, and an access
// of another width is made of several cells or of a part of one.
import { bufferName, type KernelBuffer, type KernelFunction, laneList, walk } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES, loadedType, WORD_BYTES } from '../../ir/operations.js';
import { printLane } from '../c-like/expressions.js';
import { piecesOf } from '../gpu/pieces.js';
import { typeName, withLanes } from './types.js';

/** The array of words that holds the buffers for which a device has no bindings left. */
export const GATHERED = 'gathered';

const WIDEST_LANES = 4;
const BYTE_BITS = 8;

export interface BufferLayout {
  readonly cellType: string;
  readonly cellBytes: number;
  /** The bytes that one step of an address stands for. */
  readonly unitBytes: number;
  /** These take an address. */
  read(at: string, lanes: number): string;
  write(at: string, lanes: number, value: string): string[];
}

/** Cells of `cellLanes` whole elements. No access is narrower than a cell. */
function vectorLayout(buffer: KernelBuffer, cellLanes: number): BufferLayout {
  const type = loadedType(buffer.element);
  const isHalf = buffer.element === 'f16';
  const cellType = isHalf ? withLanes('f16', cellLanes) : typeName(type, cellLanes);
  const cellBytes = cellLanes * ELEMENT_BYTES[buffer.element];
  const cells = (at: string, lanes: number): string[] =>
    lanes === cellLanes
      ? [`${bufferName(buffer)}[${at}]`]
      : laneList(lanes / cellLanes).map((cell) => `${bufferName(buffer)}[(${at} & ${-lanes / cellLanes}) + ${cell}]`);
  return {
    cellType,
    cellBytes,
    unitBytes: cellBytes,
    read(at, lanes) {
      const whole = lanes === cellLanes ? cells(at, lanes)[0] : `vec${lanes}(${cells(at, lanes).join(', ')})`;
      return isHalf ? `${typeName(type, lanes)}(${whole})` : whole;
    },
    write: (at, lanes, value) =>
      cells(at, lanes).map((cell, part) => {
        const swizzle = 'xyzw'.slice(part * cellLanes, (part + 1) * cellLanes);
        const stored = lanes === cellLanes ? value : `${value}.${swizzle}`;
        return `${cell} = ${isHalf ? `${cellType}(${stored})` : stored}`;
      }),
  };
}

/** Vectors whose lanes are also accessed one by one. An address counts elements. */
function laneLayout(buffer: KernelBuffer): BufferLayout {
  const parts = (at: string, lanes: number): string[] => {
    const cell = `${bufferName(buffer)}[${at} >> ${Math.log2(WIDEST_LANES)}]`;
    if (lanes === WIDEST_LANES) return [cell];
    return laneList(lanes).map((lane) => `${cell}[(${at} & ${WIDEST_LANES - 1}) + ${lane}]`);
  };
  return {
    cellType: typeName(loadedType(buffer.element), WIDEST_LANES),
    cellBytes: WIDEST_LANES * WORD_BYTES,
    unitBytes: WORD_BYTES,
    read: (at, lanes) => vectorOf(parts(at, lanes)),
    write: (at, lanes, value) =>
      parts(at, lanes).map((part, lane, all) => `${part} = ${all.length === 1 ? value : printLane(value, lane)}`),
  };
}

/** Integers of 8 or 16 bits, packed in words. Where threads may store into parts of one word, words are atomic. */
function packedLayout(buffer: KernelBuffer, isAtomic: boolean, array = bufferName(buffer)): BufferLayout {
  const bytes = ELEMENT_BYTES[buffer.element];
  const [bits, perWord] = [bytes * BYTE_BITS, WORD_BYTES / bytes];
  const word = (at: string, lane: number): string =>
    `${array}[(${at} >> ${Math.log2(perWord)}) + ${Math.floor(lane / perWord)}]`;
  const shift = (at: string, lane: number): string => `(u32((${at} + ${lane}) & ${perWord - 1}) * ${bits}u)`;
  const extend = buffer.element.startsWith('s') ? 'i32' : 'u32';
  return {
    cellType: isAtomic ? 'atomic<u32>' : 'u32',
    cellBytes: WORD_BYTES,
    unitBytes: bytes,
    read(at, lanes) {
      const parts = laneList(lanes).map((lane) => {
        const whole = isAtomic ? `atomicLoad(&${word(at, lane)})` : word(at, lane);
        return `i32(extractBits(${extend}(${whole}), ${shift(at, lane)}, ${bits}u))`;
      });
      return vectorOf(parts);
    },
    write(at, lanes, value) {
      const count = Math.min(lanes, perWord);
      return laneList(lanes / count).flatMap((part) => {
        const fields = laneList(count).map((field) => {
          const element = lanes === 1 ? value : printLane(value, part * count + field);
          return `((u32(${element}) & ${2 ** bits - 1}u) << ${field * bits}u)`;
        });
        const [target, packed] = [word(at, part * count), `(${fields.join(' | ')})`];
        if (count === perWord) return isAtomic ? `atomicStore(&${target}, ${packed})` : `${target} = ${packed}`;
        // Neither step undoes those of another thread that stores the same bits, which the IR allows.
        return [
          `atomicAnd(&${target}, ~((${packed} ^ ${2 ** (count * bits) - 1}u) << ${shift(at, 0)}))`,
          `atomicOr(&${target}, ${packed} << ${shift(at, 0)})`,
        ];
      });
    },
  };
}

/** A read-only buffer of any type, somewhere in the gathered words. */
function gatheredLayout(buffer: KernelBuffer): BufferLayout {
  const { element } = buffer;
  const packed = packedLayout(buffer, false, GATHERED);
  if (element !== 'f16' && ELEMENT_BYTES[element] < WORD_BYTES) return packed;
  const readElement = (at: string): string => {
    if (element === 'f16') return `unpack2x16float(${GATHERED}[${at} >> 1])[${at} & 1]`;
    if (element === 's64') return `vec2(${GATHERED}[2 * ${at}], ${GATHERED}[2 * ${at} + 1])`;
    return `bitcast<${typeName(loadedType(element))}>(${GATHERED}[${at}])`;
  };
  return {
    ...packed,
    read: (at, lanes) => vectorOf(laneList(lanes).map((lane) => readElement(`(${at} + ${lane})`))),
  };
}

function vectorOf(scalars: readonly string[]): string {
  return scalars.length === 1 ? scalars[0] : `vec${scalars.length}(${scalars.join(', ')})`;
}

/**
 * A store to one lane of a vector may rewrite the others, so a cell is no wider than the narrowest access, unless the
 * device `storesLanes` alone.
 */
export function chooseLayouts(
  kernel: KernelFunction,
  gathered: readonly number[],
  storesLanes: boolean,
): Map<KernelBuffer, BufferLayout> {
  const narrowest = new Map<KernelBuffer, { access: number; store: number }>(
    [...kernel.buffers, ...kernel.locals].map((buffer) => [buffer, { access: Infinity, store: Infinity }]),
  );
  walk(kernel.body, (access) => {
    const found =
      access.buffer &&
      access.operation !== 'prefetch' &&
      access.operation !== 'address' &&
      narrowest.get(access.buffer);
    if (!found) return;
    const [{ lanes }] = piecesOf(access);
    found.access = Math.min(found.access, lanes);
    if (access.operation === 'store') found.store = Math.min(found.store, lanes);
  });
  return new Map(
    Array.from(narrowest, ([buffer, { access, store }]) => {
      const bytes = ELEMENT_BYTES[buffer.element];
      const isPacked = bytes < WORD_BYTES && buffer.element !== 'f16';
      if (buffer.space === 'global' && gathered.includes(buffer.position)) return [buffer, gatheredLayout(buffer)];
      if (isPacked) return [buffer, packedLayout(buffer, store * bytes < WORD_BYTES)];
      const isMixed = buffer.space === 'local' && bytes === WORD_BYTES && access < WIDEST_LANES;
      if (isMixed && storesLanes) return [buffer, laneLayout(buffer)];
      return [buffer, vectorLayout(buffer, access === Infinity ? 1 : access)];
    }),
  );
}
