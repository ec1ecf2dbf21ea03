// The cooperative operations of a warp, as the inline assembly that NVIDIA's OpenCL takes.
import { UnimplementedError } from '@tsdnn/core';
import type { BlockMove } from '../../ir/cooperative-operations.js';
import { fragmentOf, registersOf } from '../../ir/fragments.js';
import { bufferName, type KernelBuffer, laneList, type Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import { spellBlockMove, spellCopy, spellWarpProduct, WARP_PRODUCT } from '../ptx/spellings.js';

/** A fragment is an array of its registers. */
export function printInlinePtx(instruction: Value, texts: readonly string[]): string {
  const { operation, operands, immediate } = instruction;
  const address = (at: number): string => printAddress(operands[at], texts[at]);
  switch (operation) {
    case 'loadBlocks': {
      const move = instruction.detail as BlockMove;
      const registers = laneList(move.count).map((at) => `"=r"(${texts[0]}[${immediate + at}])`);
      const text = `${spellBlockMove('ldmatrix', move)} ${placeholders(0, move.count)}, [%${move.count}]`;
      return ordered(text, registers, [address(1)]);
    }
    case 'multiplyFragments':
      return printProduct(instruction, texts);
    case 'copy': {
      const size = operands[2].constant === 1 ? [] : [`"r"(${texts[2]} ? ${immediate} : 0)`];
      const text = `${spellCopy(instruction)} [%0], [%1], ${immediate}${size.length > 0 ? ', %2' : ''}`;
      return ordered(text, [], [address(0), address(1), ...size]);
    }
    case 'commitCopies':
      return ordered('cp.async.commit_group');
    case 'awaitCopies':
      return ordered(`cp.async.wait_group ${immediate}`);
    case 'subgroupBarrier':
      return ordered('bar.warp.sync 0xffffffff');
    default:
      throw new UnimplementedError(`OpenCL C has no ${operation}`);
  }
}

function printProduct({ operands }: Value, texts: readonly string[]): string {
  const [sums, left, right] = operands.map(fragmentOf);
  const registers = (at: number, constraint: string, part: number, count: number): string[] =>
    laneList(count).map((register) => `"${constraint}"(${texts[at]}[${part * count + register}])`);
  const lefts = registers(1, 'r', 0, registersOf(left));
  const own = placeholders(0, WARP_PRODUCT.sums);
  const factors = [
    placeholders(WARP_PRODUCT.sums, lefts.length),
    placeholders(WARP_PRODUCT.sums + lefts.length, WARP_PRODUCT.right),
  ];
  const text = `${spellWarpProduct(sums, left, right)} ${[own, ...factors, own].join(', ')}`;
  const parts = laneList(sums.positions / WARP_PRODUCT.columns).map((part) => {
    const outputs = registers(0, sums.element === 'f32' ? '+f' : '+r', part, WARP_PRODUCT.sums);
    const inputs = [...lefts, ...registers(2, 'r', part, WARP_PRODUCT.right)];
    return `asm volatile("${text};" : ${outputs.join(', ')} : ${inputs.join(', ')})`;
  });
  return parts.join('; ');
}

/** A pointer's bits are its address within its own space, which for local memory fits 32 bits. */
function printAddress(address: Value, index: string): string {
  const buffer = address.buffer as KernelBuffer;
  if (buffer.space === 'global') return `"l"((ulong)(${bufferName(buffer)} + ${index}))`;
  return `"r"((uint)(ulong)${bufferName(buffer)} + ${ELEMENT_BYTES[buffer.element]}u * (uint)${index})`;
}

function placeholders(first: number, count: number): string {
  return `{${laneList(count)
    .map((at) => `%${first + at}`)
    .join(', ')}}`;
}

/** An instruction that keeps its place among the accesses to memory. */
function ordered(text: string, outputs: readonly string[] = [], inputs: readonly string[] = []): string {
  return `asm volatile("${text};" : ${outputs.join(', ')} : ${inputs.join(', ')} : "memory")`;
}
