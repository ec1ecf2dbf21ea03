// Narrow elements as the fields of 32-bit registers. Vectors of them move as words, and come apart and together here.
import { laneList } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES, type ElementType, WORD_BYTES } from '../../ir/operations.js';
import type { Assembly } from './assembly.js';

/** The bytes that `prmt` takes from its two operands: the low one of each, and the low two of each. */
const [LOW_BYTES, LOW_HALVES] = ['0x0040', '0x5410'];

const UPPER_HALF = '0xffff0000';

export function splitWord(assembly: Assembly, word: string, element: ElementType): string[] {
  const bits = 8 * ELEMENT_BYTES[element];
  return laneList(WORD_BYTES / ELEMENT_BYTES[element]).map((at) => {
    const field = assembly.compute('s32', element === 's8' ? 'bfe.s32' : 'bfe.u32', word, at * bits, bits);
    if (element === 'u16') assembly.halves.set(field, { word, isHigh: at === 1 });
    return field;
  });
}

export function joinWord(assembly: Assembly, fields: readonly string[]): string {
  if (fields.length === 2) {
    const [low, high] = fields.map((field) => lowHalfOf(assembly, field));
    return assembly.compute('s32', 'mov.b32', `{${low}, ${high}}`);
  }
  const pairs = [0, 2].map((at) => assembly.compute('s32', 'prmt.b32', fields[at], fields[at + 1], LOW_BYTES));
  return assembly.compute('s32', 'prmt.b32', ...pairs, LOW_HALVES);
}

/** As a 16-bit register. Taken straight from the word that was loaded, it costs no instruction. */
export function lowHalfOf(assembly: Assembly, operand: string): string {
  const { word = operand, isHigh = false } = assembly.halves.get(operand) ?? {};
  if (word === operand) return assembly.compute('b16', 'cvt.u16.u32', operand);
  const halves = [assembly.register('b16'), assembly.register('b16')];
  assembly.append('mov.b32', `{${halves.join(', ')}}`, word);
  return halves[Number(isHigh)];
}

export function shiftLeft(assembly: Assembly, operand: string, bits: number): string {
  const half = bits === 16 ? assembly.halves.get(operand) : undefined;
  if (half?.isHigh) return maskBits(assembly, half.word, UPPER_HALF);
  return assembly.compute('s32', 'shl.b32', half?.word ?? operand, bits);
}

export function maskBits(assembly: Assembly, word: string, mask: string): string {
  const result = assembly.compute('s32', 'and.b32', word, mask);
  assembly.masked.set(result, [word, mask]);
  return result;
}

/** The loaded word that `low | upper` is, if any. The driver would take it apart and join it again. */
export function rejoined(assembly: Assembly, low: string, upper: string): string | undefined {
  const half = assembly.halves.get(low);
  const [word, mask] = assembly.masked.get(upper) ?? [];
  return half && !half.isHigh && word === half.word && mask === UPPER_HALF ? word : undefined;
}
