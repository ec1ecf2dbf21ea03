// WGSL as a dialect of the C-like printer.
import type { Value } from '../../ir/kernel-function.js';
import type { ScalarType } from '../../ir/operations.js';
import type { Dialect, Guard, Parameter, Place, ValueType } from '../c-like/dialect.js';
import { scalarName } from '../gpu/signature.js';
import { printMatrixOperation } from './matrices.js';
import type { KernelMemory } from './memory.js';
import { ARGUMENTS, type Prelude } from './prelude.js';
import { typeName, withLanes } from './types.js';
import { callWide, printWideOperator } from './wide-integers.js';

const COMPARISONS: Readonly<Record<string, string>> = {
  '<': 'less',
  '<=': 'at_most',
  '>': 'greater',
  '==': 'equal',
  '!=': 'unequal',
};

export class WgslDialect implements Dialect {
  readonly functions = { fma: 'fma', abs: 'abs', sqrt: 'sqrt', floor: 'floor', round: 'round' };
  readonly barrier = 'workgroupBarrier()';

  constructor(
    private readonly indexType: 's32' | 's64',
    private readonly prelude: Prelude,
    private readonly memory: KernelMemory,
  ) {}

  literal(type: ScalarType, value: number): string {
    if (type === 'bool') return value ? 'true' : 'false';
    return this.prelude.constant(this.resolve(type), value);
  }

  parameter(kind: Parameter, position: number): string {
    const scalar = `${ARGUMENTS}.${scalarName(position)}`;
    const [low, high] = kind === 'scalar' ? [`${scalar}_low`, `${scalar}_high`] : [`${kind}.${'xyz'[position]}`, '0u'];
    return this.indexType === 's32' ? `i32(${low})` : `vec2(${low}, ${high})`;
  }

  declare({ type, lanes }: ValueType, name: string, initial: string, mutable: boolean): string {
    return `${mutable ? 'var' : 'let'} ${name}: ${typeName(this.resolve(type), lanes)} = ${initial}`;
  }

  vector({ lanes }: ValueType, scalars: readonly string[]): string {
    return `vec${lanes}(${scalars.join(', ')})`;
  }

  select(condition: string, a: string, b: string): string {
    return `select(${b}, ${a}, ${condition})`;
  }

  convert({ type, lanes }: ValueType, fromType: ScalarType, operand: string): string {
    const [from, to] = [this.resolve(fromType), this.resolve(type)];
    if (from === to) return operand;
    if (to === 's64') return callWide(this.prelude, from === 'f32' ? 'from_f32' : 'from_s32', operand);
    if (from === 's64') return to === 'f32' ? callWide(this.prelude, 'to_f32', operand) : `i32(${operand}.x)`;
    return `${typeName(to, lanes)}(${operand})`;
  }

  bitcast({ type, lanes }: ValueType, operand: string): string {
    return `bitcast<${typeName(type, lanes)}>(${operand})`;
  }

  binary({ type, lanes }: ValueType, operator: string, a: string, b: string): string {
    if (this.resolve(type) === 's64') return printWideOperator(this.prelude, operator, a, b);
    if (type === 'f32' && operator in COMPARISONS) return this.compareFloats(lanes, operator, a, b);
    if (type === 'f32' && operator === '/') return this.divideFloats(lanes, a, b);
    if (type === 'bool' && operator === '^') return `(${a} != ${b})`;
    const isShift = operator === '<<' || operator === '>>';
    return `(${a} ${operator} ${isShift ? `${withLanes('u32', lanes)}(${b})` : b})`;
  }

  /** WGSL's signed integers wrap, so only divisions differ. */
  unsigned(type: ValueType, operator: string, a: string, b: string): string {
    const isDivision = operator === '/' || operator === '%';
    if (isDivision && this.resolve(type.type) === 's32') return `i32(u32(${a}) ${operator} u32(${b}))`;
    return this.binary(type, operator, a, b);
  }

  swapThreads(value: string, distance: number): string {
    this.prelude.enable('subgroups');
    return `subgroupShuffleXor(${value}, ${distance}u)`;
  }

  cooperate(instruction: Value, operands: readonly string[], name: string): string {
    const texts = instruction.operands.map(({ operation }, at) =>
      operation === 'address' ? this.convert({ type: 's32', lanes: 1 }, 'index', operands[at]) : operands[at],
    );
    return printMatrixOperation(this.prelude, this.memory, instruction, texts, name);
  }

  load(place: Place, guard?: Guard): string {
    return this.memory.load(this.narrow(place), guard);
  }

  store(place: Place, value: string): string {
    return this.memory.store(this.narrow(place), value);
  }

  private resolve(type: ScalarType): ScalarType {
    return type === 'index' ? this.indexType : type;
  }

  /** A storage has fewer than 2^31 elements, so the low word of an index is enough to find one. */
  private narrow(place: Place): Place {
    if (this.indexType === 's32' || place.index === undefined) return place;
    return { ...place, index: this.convert({ type: 's32', lanes: 1 }, 'index', place.index) };
  }

  /** Devices multiply by the reciprocal, which they flush to zero for a divisor past 2^126. */
  private divideFloats(lanes: number, a: string, b: string): string {
    return this.prelude.call(`divide${lanes}`, [a, b], () => {
      const floats = withLanes('f32', lanes);
      return `(a: ${floats}, b: ${floats}) -> ${floats} {
  let scale = select(${floats}(1), ${floats}(0.25), abs(b) > ${floats}(0x1p126));
  return (a * scale) / (b * scale);
}`;
    });
  }

  /** Compilers may assume that no float is NaN, so the bits decide that. */
  private compareFloats(lanes: number, operator: string, a: string, b: string): string {
    return this.prelude.call(`${COMPARISONS[operator]}${lanes}`, [a, b], () => {
      const [floats, words] = [withLanes('f32', lanes), withLanes('u32', lanes)];
      const magnitude = (name: string): string => `bitcast<${words}>(${name}) & ${words}(0x7fffffff)`;
      return `(a: ${floats}, b: ${floats}) -> ${withLanes('bool', lanes)} {
  let ordered = max(${magnitude('a')}, ${magnitude('b')}) <= ${words}(0x7f800000);
  return (a ${operator} b) ${operator === '!=' ? '| !' : '& '}ordered;
}`;
    });
  }
}
