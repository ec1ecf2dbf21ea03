// The notation of the instruction tables, and what the encoder and the allocator learn from it.
import { NONE, type Opcode } from '../machine/machine-function.js';

/** General registers, by their numbers in an encoding. */
export const RAX = 0;
export const RCX = 1;
export const RDX = 2;
export const RBX = 3;
export const RSP = 4;
export const RBP = 5;
export const RSI = 6;
export const RDI = 7;
export const R8 = 8;
export const R9 = 9;
export const R10 = 10;
export const R11 = 11;
export const R12 = 12;
export const R13 = 13;
export const R14 = 14;
export const R15 = 15;

export function registerSet(...registers: number[]): number {
  return registers.reduce((set, register) => set | (1 << register), 0);
}

/** One way to encode an instruction. Each `…Slot` is the operand that goes in that field, or `NONE`. */
export interface Form {
  /** `vector` is EVEX under AVX-512, and VEX otherwise. */
  readonly scheme: 'legacy' | 'vex' | 'vector';
  /** The fields `pp` and `mmm` of a VEX prefix. */
  readonly prefix: number;
  readonly map: number;
  readonly wide: number;
  /** The field `L`, or `NONE` for the width of the target's vectors. */
  readonly length: number;
  readonly code: number;
  /** What stands in `ModRM.reg` when no operand does. */
  readonly digit: number;
  /** `i` is 32 bits, or 8 under a neighbouring code where that is enough. `cc` is a condition, added to the code. */
  readonly immediate: 'ib' | 'id' | 'i' | 'cc' | undefined;
  /** The size of a memory operand, by which EVEX scales a short displacement, or `NONE` for a whole vector. */
  readonly memoryBytes: number;
  /** Whether lanes that the mask turns off become zero. */
  readonly zeroing: boolean;
  readonly regSlot: number;
  readonly vvvvSlot: number;
  readonly rmSlot: number;
  readonly maskSlot: number;
  readonly immediateSlot: number;
  readonly tiedSlot: number;
}

export interface X64Opcode extends Opcode {
  /** The assembler takes the first that suits where the operands are. */
  readonly forms: readonly Form[];
  /** For an instruction that works on `rdx:rax`: which of the two is its result. Otherwise `NONE`. */
  readonly implicitResult: number;
}

const PREFIXES = ['', '66', 'F3', 'F2'];
const MAPS = ['', '0F', '0F38', '0F3A'];

/**
 * Reads a form such as `66.0F38.W1 B8 /4 ib: RVM`, which follows Intel's manual. Before the code stand the scheme, the
 * prefix, the map, `W1` or `L0` or `L1`, `N` with the size of a memory operand, and `Z` for zeroing; `-` is none.
 *
 * After the colon is a letter for the result, and one for each source:
 * - `R` and `V` are `ModRM.reg` and `vvvv`, `K` is an EVEX mask, and `I` is a register in the immediate.
 * - `M` is `ModRM.rm`, where the allocator may put a stack slot or a constant; `m` is the same field, where it may not.
 * - `T` is the source that the result overwrites, and `-` is an operand that is absent or implicit.
 */
function parseForm(scheme: Form['scheme'], encoding: string, layout: string): Form {
  const [prefixes, code, ...suffixes] = encoding.split(' ');
  const parts = prefixes.split('.');
  const numberAfter = (letter: string, words: string[]): number =>
    Number(words.find((word) => word[0] === letter)?.slice(1) ?? NONE);
  const indexIn = (names: string[]): number => Math.max(0, ...parts.map((part) => names.indexOf(part)));
  return {
    scheme: parts.includes('VEX') ? 'vex' : scheme,
    prefix: indexIn(PREFIXES),
    map: indexIn(MAPS),
    wide: Number(parts.includes('W1')),
    length: numberAfter('L', parts),
    code: Number.parseInt(code, 16),
    digit: numberAfter('/', suffixes),
    immediate: (['ib', 'id', 'i', 'cc'] as const).find((name) => suffixes.includes(name)),
    memoryBytes: numberAfter('N', parts),
    zeroing: parts.includes('Z'),
    regSlot: layout.indexOf('R'),
    vvvvSlot: layout.indexOf('V'),
    rmSlot: layout.toUpperCase().indexOf('M'),
    maskSlot: layout.indexOf('K'),
    immediateSlot: layout.indexOf('I'),
    tiedSlot: layout.indexOf('T'),
  };
}

/** A text may list several layouts, as in `0F 58: RVM RMV`, for operands that commute. */
function define(scheme: Form['scheme'], texts: string[], kind: Opcode['kind'], implicitResult: number): X64Opcode {
  const forms: Form[] = [];
  let tiedSlots = 0;
  let memorySlots = 0;
  for (const text of texts) {
    const [encoding, layouts] = text.split(': ');
    for (const layout of layouts.split(' ')) {
      forms.push(parseForm(scheme, encoding, layout));
      if (layout.includes('T')) tiedSlots |= 1 << layout.indexOf('T');
      if (layout.includes('M')) memorySlots |= 1 << layout.indexOf('M');
    }
  }
  const clobbers = implicitResult === NONE ? 0 : registerSet(RAX, RDX);
  return { kind, tiedSlots, memorySlots, clobbers, forms, implicitResult };
}

export function general(...texts: string[]): X64Opcode {
  return define('legacy', texts, 'plain', NONE);
}

export function comparison(...texts: string[]): X64Opcode {
  return define('legacy', texts, 'compare', NONE);
}

/** The first source goes to `rax`, with its sign in `rdx`, and `result` is one of those two. */
export function widening(text: string, result: number): X64Opcode {
  return define('legacy', [text], 'plain', result);
}

export function vector(...texts: string[]): X64Opcode {
  return define('vector', texts, 'plain', NONE);
}
