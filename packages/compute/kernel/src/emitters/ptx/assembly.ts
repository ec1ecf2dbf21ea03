// PTX text under construction: its lines, its virtual registers, and where each value of the IR lies.
import type { KernelFunction, Value } from '../../ir/kernel-function.js';
import type { ScalarType } from '../../ir/operations.js';

export type PtxType = 'pred' | 'b16' | 's32' | 's64' | 'f32' | 'f64';

/** A predicate cannot be an immediate everywhere, so these two registers hold the constants. */
export const TRUE = '%true';
export const FALSE = '%false';

const REGISTER_PREFIXES: Readonly<Record<PtxType, string>> = {
  pred: '%p',
  b16: '%h',
  s32: '%r',
  s64: '%rd',
  f32: '%f',
  f64: '%fd',
};

const floatBits = new DataView(new ArrayBuffer(Float64Array.BYTES_PER_ELEMENT));

/** PTX computes on scalars, so a value is one operand for each lane: a register or an immediate. */
export class Assembly {
  readonly indexType: 's32' | 's64';
  readonly signature: KernelFunction['signature'];
  /** The registers that hold one half of a loaded word. */
  readonly halves = new Map<string, { readonly word: string; readonly isHigh: boolean }>();
  /** The groups that must fit a multiprocessor, which limits the registers. Only a known limit can be changed. */
  residents: number | undefined;
  /** The registers that hold a word under a constant mask. */
  readonly masked = new Map<string, readonly [word: string, mask: string]>();
  private readonly lines: string[] = [];
  private readonly registerCounts: Record<PtxType, number> = { pred: 0, b16: 0, s32: 0, s64: 0, f32: 0, f64: 0 };
  private readonly places: (readonly string[])[] = [];

  constructor(kernel: KernelFunction) {
    this.indexType = kernel.indexBits === 32 ? 's32' : 's64';
    this.signature = kernel.signature;
  }

  typeOf(type: ScalarType): PtxType {
    if (type === 'index') return this.indexType;
    return type === 'bool' ? 'pred' : type;
  }

  register(type: PtxType): string {
    return `${REGISTER_PREFIXES[type]}${this.registerCounts[type]++}`;
  }

  lanesOf(value: Value): readonly string[] {
    if (value.constant === undefined) return this.places[value.id];
    return Array<string>(value.lanes).fill(literal(this.typeOf(value.type), value.constant));
  }

  define(value: Value, lanes: readonly string[]): void {
    this.places[value.id] = lanes;
  }

  /** Appends an instruction whose result goes to a new register, and returns that. */
  compute(type: PtxType, opcode: string, ...operands: (string | number)[]): string {
    const result = this.register(type);
    this.append(opcode, result, ...operands);
    return result;
  }

  append(opcode: string, ...operands: (string | number)[]): void {
    this.lines.push(`  ${opcode} ${operands.join(', ')};`);
  }

  label(name: string): void {
    this.lines.push(`${name}:`);
  }

  /** The declarations of the registers, and then the instructions. */
  finish(): string[] {
    const declarations = (Object.keys(REGISTER_PREFIXES) as PtxType[])
      .filter((type) => this.registerCounts[type] > 0)
      // Only untyped words may hold packed factors.
      .map(
        (type) => `  .reg .${type === 's32' ? 'b32' : type} ${REGISTER_PREFIXES[type]}<${this.registerCounts[type]}>;`,
      );
    return [
      ...declarations,
      `  .reg .pred ${TRUE}, ${FALSE};`,
      `  setp.eq.s32 ${TRUE}, 0, 0;`,
      `  not.pred ${FALSE}, ${TRUE};`,
      ...this.lines,
    ];
  }
}

export function literal(type: PtxType, value: number): string {
  if (type === 'pred') return value ? TRUE : FALSE;
  if (type === 'f64') {
    floatBits.setFloat64(0, value);
    return `0d${floatBits.getBigUint64(0).toString(16).padStart(16, '0')}`;
  }
  if (type !== 'f32') return String(BigInt.asIntN(type === 's32' ? 32 : 64, BigInt(value)));
  floatBits.setFloat32(0, value);
  return `0f${floatBits.getUint32(0).toString(16).padStart(8, '0')}`;
}
