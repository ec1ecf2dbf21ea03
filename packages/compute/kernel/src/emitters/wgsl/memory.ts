// Buffers and their accesses. WGSL has no pointer casts, so a buffer is an array of one type, its cell, and an access
// of another width is made of several cells or of a part of one.
import {
  bufferName,
  type KernelBuffer,
  type KernelFunction,
  laneList,
  maskOf,
  walk,
} from '../../ir/kernel-function.js';
import { ELEMENT_BYTES, loadedType } from '../../ir/operations.js';
import type { Guard, Place } from '../c-like/dialect.js';
import { printLane } from '../c-like/expressions.js';
import { ARGUMENTS, type Prelude } from './prelude.js';
import { typeName, WORD_BYTES, withLanes } from './types.js';

const WIDEST_LANES = 4;
const BYTE_BITS = 8;

interface BufferLayout {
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
  const type = loadedType(buffer.element);
  const cell = (at: string): string => `${bufferName(buffer)}[${at} >> 2]`;
  const lane = (at: string, number: number): string => `${cell(at)}[(${at} & 3) + ${number}]`;
  return {
    cellType: typeName(type, WIDEST_LANES),
    cellBytes: WIDEST_LANES * WORD_BYTES,
    unitBytes: WORD_BYTES,
    read: (at, lanes) =>
      lanes === WIDEST_LANES
        ? cell(at)
        : `${typeName(type, lanes)}(${laneList(lanes)
            .map((number) => lane(at, number))
            .join(', ')})`,
    write: (at, lanes, value) =>
      lanes === WIDEST_LANES
        ? [`${cell(at)} = ${value}`]
        : laneList(lanes).map((number) => `${lane(at, number)} = ${lanes === 1 ? value : printLane(value, number)}`),
  };
}

/** Integers of 8 or 16 bits, packed in words. Where threads may store into parts of one word, words are atomic. */
function packedLayout(buffer: KernelBuffer, isAtomic: boolean): BufferLayout {
  const bytes = ELEMENT_BYTES[buffer.element];
  const [bits, perWord] = [bytes * BYTE_BITS, WORD_BYTES / bytes];
  const word = (at: string, lane: number): string =>
    `${bufferName(buffer)}[(${at} >> ${Math.log2(perWord)}) + ${Math.floor(lane / perWord)}]`;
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
      return lanes === 1 ? parts[0] : `vec${lanes}(${parts.join(', ')})`;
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

/** A store to one lane of a vector may rewrite the others, so a cell is no wider than the narrowest access. */
function chooseLayouts(kernel: KernelFunction): Map<KernelBuffer, BufferLayout> {
  const narrowest = new Map<KernelBuffer, { access: number; store: number }>(
    [...kernel.buffers, ...kernel.locals].map((buffer) => [buffer, { access: Infinity, store: Infinity }]),
  );
  walk(kernel.body, (access) => {
    const found = access.buffer && access.operation !== 'prefetch' && narrowest.get(access.buffer);
    if (!found) return;
    const lanes = access.operation === 'gather' || (maskOf(access)?.lanes ?? 1) > 1 ? 1 : access.lanes;
    found.access = Math.min(found.access, lanes);
    if (access.operation === 'store') found.store = Math.min(found.store, lanes);
  });
  return new Map(
    Array.from(narrowest, ([buffer, { access, store }]) => {
      const bytes = ELEMENT_BYTES[buffer.element];
      if (bytes < WORD_BYTES && buffer.element !== 'f16')
        return [buffer, packedLayout(buffer, store * bytes < WORD_BYTES)];
      if (globalThis.process?.env.WG_LANES && buffer.space === 'local' && bytes === 4 && access < 4)
        return [buffer, laneLayout(buffer)];
      return [buffer, vectorLayout(buffer, access === Infinity ? 1 : access)];
    }),
  );
}

export class KernelMemory {
  private readonly layouts: Map<KernelBuffer, BufferLayout>;

  constructor(
    private readonly kernel: KernelFunction,
    private readonly prelude: Prelude,
  ) {
    this.layouts = chooseLayouts(kernel);
    if ([...this.layouts.keys()].some(({ element }) => element === 'f16')) prelude.enable('f16');
  }

  printDeclarations(): string[] {
    return Array.from(this.layouts, ([buffer, { cellType, cellBytes }]) => {
      const name = bufferName(buffer);
      if (buffer.space === 'global') {
        const access = buffer.writable ? 'read_write' : 'read';
        return `@group(0) @binding(${buffer.position + 1}) var<storage, ${access}> ${name}: array<${cellType}>;`;
      }
      const cells = Math.ceil((buffer.length * ELEMENT_BYTES[buffer.element]) / cellBytes);
      return `var<workgroup> ${name}: array<${cellType}, ${Math.max(cells, 1)}>;`;
    });
  }

  /** Statements that turn each buffer's offset into an address. */
  printStarts(): string[] {
    return this.kernel.buffers.map((buffer) => {
      const name = bufferName(buffer);
      return `  let ${name}_start = i32(${ARGUMENTS}.${name}_offset >> ${Math.log2(this.layoutOf(buffer).unitBytes)});`;
    });
  }

  /** The index of `place` is an `i32`. */
  load(place: Place, guard?: Guard): string {
    const { buffer, lanes } = place;
    const layout = this.layoutOf(buffer);
    const at = this.address(place);
    if (!guard && this.isWholeCell(place)) return layout.read(at, lanes);
    // WGSL has no expression that evaluates only one of two sides.
    return this.prelude.call(`load${lanes}_${bufferName(buffer)}`, [at, guard?.condition ?? 'true'], () => {
      const type = typeName(loadedType(buffer.element), lanes);
      return `(at: i32, is_on: bool) -> ${type} {
  var value: ${type};
  if (is_on) { value = ${layout.read('at', lanes)}; }
  return value;
}`;
    });
  }

  store(place: Place, value: string): string {
    const { buffer, lanes } = place;
    const layout = this.layoutOf(buffer);
    const at = this.address(place);
    if (this.isWholeCell(place)) return layout.write(at, lanes, value)[0];
    return this.prelude.call(`store${lanes}_${bufferName(buffer)}`, [at, value], () => {
      const statements = layout.write('at', lanes, 'value').map((statement) => `  ${statement};\n`);
      return `(at: i32, value: ${typeName(loadedType(buffer.element), lanes)}) {\n${statements.join('')}}`;
    });
  }

  private layoutOf(buffer: KernelBuffer): BufferLayout {
    return this.layouts.get(buffer) as BufferLayout;
  }

  private isWholeCell({ buffer, lanes }: Place): boolean {
    const { cellBytes, unitBytes } = this.layoutOf(buffer);
    return unitBytes === cellBytes && lanes * ELEMENT_BYTES[buffer.element] === cellBytes;
  }

  /** A fixed offset stays a term of its own, which drivers put into the instruction. */
  private address({ buffer, index, offset, laneOffset }: Place): string {
    const unitLanes = this.layoutOf(buffer).unitBytes / ELEMENT_BYTES[buffer.element];
    const [units, rest] = [Math.floor(offset / unitLanes), offset & (unitLanes - 1)];
    const terms = buffer.space === 'global' ? [`${bufferName(buffer)}_start`] : [];
    if (index !== undefined) {
      const aligned = rest === 0 ? index : `(${index} + ${rest})`;
      terms.push(unitLanes === 1 ? index : `(${aligned} >> ${Math.log2(unitLanes)})`);
    }
    if (laneOffset !== undefined) terms.push(laneOffset);
    if (units !== 0 || terms.length === 0) terms.push(this.prelude.constant('s32', units | 0));
    return terms.join(' + ');
  }
}
