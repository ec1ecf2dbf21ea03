// OpenCL C 1.2 as a dialect of the C-like printer.
import { bufferName, type KernelBuffer, laneList, type Value } from '../../ir/kernel-function.js';
import {
  ELEMENT_BYTES,
  type ElementType,
  isFloat,
  loadedType,
  type ScalarType,
  type SpecialFloatOperation,
} from '../../ir/operations.js';
import type { Dialect, Guard, Parameter, Place, ValueType } from '../c-like/dialect.js';
import { printFloatDigits, printLane } from '../c-like/expressions.js';
import { scalarName } from '../gpu/signature.js';
import { printCooperative } from './fragments.js';
import { Helpers, withLanes } from './helpers.js';

export const ELEMENT_NAMES: Readonly<Record<ElementType, string>> = {
  f64: 'double',
  f32: 'float',
  s32: 'int',
  s64: 'long',
  s8: 'char',
  u8: 'uchar',
  u16: 'ushort',
  f16: 'half',
};

/** The pointer type of `buffer`, for accesses of `lanes` elements. */
export function pointerType(buffer: KernelBuffer, lanes = 1, element: string = ELEMENT_NAMES[buffer.element]): string {
  const isReadOnly = buffer.space === 'global' && !buffer.writable;
  return `${buffer.space} ${isReadOnly ? 'const ' : ''}${withLanes(element, lanes)}*`;
}

export class OpenClDialect implements Dialect {
  readonly functions = { fma: 'fma', abs: 'fabs', sqrt: 'sqrt', floor: 'floor', round: 'rint' };
  readonly barrier = 'barrier(CLK_LOCAL_MEM_FENCE)';
  readonly helpers: Helpers = new Helpers();
  readonly special = (operation: SpecialFloatOperation, operands: readonly string[]): string =>
    `${this.helpers.special(operation)}(${operands.join(', ')})`;

  constructor(
    private readonly indexType: 's32' | 's64',
    private readonly hasIntelUnits: boolean,
  ) {}

  literal(type: ScalarType, value: number): string {
    if (type === 'bool') return value ? 'true' : 'false';
    if (isFloat(type)) return floatLiteral(value, type === 'f64');
    return integerLiteral(value, (type === 'index' ? this.indexType : type) === 's64');
  }

  parameter(kind: Parameter, position: number): string {
    const source = {
      scalar: scalarName(position),
      group: `get_group_id(${position})`,
      thread: `get_local_id(${position})`,
    };
    return `((${ELEMENT_NAMES[this.indexType]})${source[kind]})`;
  }

  declare(type: ValueType, name: string, initial: string, mutable: boolean): string {
    return `${mutable ? '' : 'const '}${this.typeName(type)} ${name} = ${initial}`;
  }

  vector(type: ValueType, scalars: readonly string[]): string {
    const lanes = type.type === 'bool' ? scalars.map((scalar) => `-(int)${scalar}`) : scalars;
    return `((${this.typeName(type)})(${lanes.join(', ')}))`;
  }

  select(condition: string, a: string, b: string): string {
    return `(${condition} ? ${a} : ${b})`;
  }

  convert(to: ValueType, from: ScalarType, operand: string): string {
    // A plain conversion out of range is undefined, which would let the compiler drop a clamp that follows it.
    if (isFloat(from) && !isFloat(to.type)) return `convert_${this.typeName(to)}_sat(${operand})`;
    return cast(this.typeName(to), to.lanes, operand);
  }

  bitcast(to: ValueType, operand: string): string {
    return `as_${this.typeName(to)}(${operand})`;
  }

  binary(_type: ValueType, operator: string, a: string, b: string): string {
    return `(${a} ${operator} ${b})`;
  }

  unsigned(type: ValueType, operator: string, a: string, b: string): string {
    const name = this.typeName(type);
    return `as_${name}(as_u${name}(${a}) ${operator} as_u${name}(${b}))`;
  }

  swapThreads(value: string, distance: number, type: ValueType): string {
    const swap = (scalar: string): string =>
      this.bitcast({ ...type, lanes: 1 }, `${this.helpers.swapThreads()}(as_int(${scalar}), ${distance})`);
    if (type.lanes === 1) return swap(value);
    return this.vector(
      type,
      laneList(type.lanes).map((lane) => swap(printLane(value, lane))),
    );
  }

  cooperate(instruction: Value, operands: readonly string[], name: string): string {
    return printCooperative(this.helpers, this.hasIntelUnits, instruction, operands, name);
  }

  load(place: Place, guard?: Guard): string {
    const { buffer, lanes } = place;
    const words = this.wordsAt(place);
    if (words) {
      const split = this.helpers.split(lanes, 8 * ELEMENT_BYTES[buffer.element], buffer.element === 's8');
      return `${split}(${guard ? this.select(guard.condition, words, '0u') : words})`;
    }
    if (guard) return this.select(guard.condition, this.load(place), guard.zero);
    const elements = placeOf(buffer, this.position(place), lanes);
    return isNarrow(buffer) ? cast(withLanes('int', lanes), lanes, elements) : elements;
  }

  store(place: Place, value: string): string {
    const { buffer, lanes } = place;
    const words = this.wordsAt(place);
    if (words) return `${words} = ${this.helpers.join(lanes, 8 * ELEMENT_BYTES[buffer.element])}(${value})`;
    const stored = isNarrow(buffer) ? cast(withLanes(ELEMENT_NAMES[buffer.element], lanes), lanes, value) : value;
    return `${placeOf(buffer, this.position(place), lanes)} = ${stored}`;
  }

  /** Narrow elements that fill words move as those. */
  private wordsAt(place: Place): string | undefined {
    const { buffer, lanes } = place;
    const words = (lanes * ELEMENT_BYTES[buffer.element]) / ELEMENT_BYTES.s32;
    if (!isNarrow(buffer) || words < 1) return undefined;
    return `(*(${pointerType(buffer, words, 'uint')})(${bufferName(buffer)} + ${this.position(place)}))`;
  }

  private position({ index, offset, laneOffset }: Place): string {
    const fixed = this.literal('index', offset);
    const sum = index === undefined ? fixed : offset === 0 ? index : `(${index} + ${fixed})`;
    // Range analysis does not see a gather's offsets, so their sum with the index may need 64 bits.
    return laneOffset === undefined ? sum : `(((long)${sum}) + ${laneOffset})`;
  }

  /** OpenCL has no vectors of `bool`: comparisons give integers, with all bits set for true. */
  private typeName({ type, lanes }: ValueType): string {
    if (type === 'bool') return lanes === 1 ? 'bool' : withLanes('int', lanes);
    return withLanes(ELEMENT_NAMES[type === 'index' ? this.indexType : type], lanes);
  }
}

function isNarrow({ element }: KernelBuffer): boolean {
  return element !== loadedType(element);
}

function cast(typeName: string, lanes: number, operand: string): string {
  return lanes === 1 ? `((${typeName})${operand})` : `convert_${typeName}(${operand})`;
}

/** A vector goes through a vector pointer: `vload4` promises no alignment, so NVIDIA splits it into scalar loads. */
function placeOf(buffer: KernelBuffer, position: string, lanes: number): string {
  if (lanes === 1) return `${bufferName(buffer)}[${position}]`;
  return `(*(${pointerType(buffer, lanes)})(${bufferName(buffer)} + ${position}))`;
}

function floatLiteral(value: number, isDouble: boolean): string {
  if (value < 0 || Object.is(value, -0)) return `(-${floatLiteral(-value, isDouble)})`;
  if (!Number.isFinite(value)) {
    const float = Number.isNaN(value) ? 'as_float(0x7fc00000)' : 'as_float(0x7f800000)';
    return isDouble ? `((double)${float})` : float;
  }
  const digits = isDouble ? String(value) : printFloatDigits(value);
  return `${digits}${/[.e]/.test(digits) ? '' : '.0'}${isDouble ? '' : 'f'}`;
}

function integerLiteral(value: number, isLong: boolean): string {
  const [bits, suffix] = isLong ? [64, 'L'] : [32, ''];
  const exact = BigInt.asIntN(bits, BigInt(value));
  if (exact >= 0n) return `${exact}${suffix}`;
  // C reads a minus sign apart from its digits, and those of the least integer do not fit the type.
  return exact === -(2n ** BigInt(bits - 1)) ? `(${exact + 1n}${suffix} - 1${suffix})` : `(${exact}${suffix})`;
}
