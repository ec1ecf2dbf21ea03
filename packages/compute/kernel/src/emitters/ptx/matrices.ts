// Fragments and their products: `mma.sync` in a warp, and `wgmma` in a warpgroup.
import type { BlockMove, FactorLayouts } from '../../ir/cooperative-operations.js';
import { BLOCK_LINES, fragmentOf, MATRIX_ELEMENT_BYTES, registersOf } from '../../ir/fragments.js';
import { laneList, type Value } from '../../ir/kernel-function.js';
import { PIECE_BYTES, type TileLayout } from '../../ir/local-tiles.js';
import { addressOperand, locate } from './accesses.js';
import { type Assembly, literal } from './assembly.js';
import { spellBlockMove, spellWarpProduct, WARP_PRODUCT } from './spellings.js';

/** A tile's descriptor counts in pieces. It has the address in its low bits, and these fields above. */
const DESCRIPTOR_SHIFTS = { leading: 16, stride: 0, swizzle: 30 } as const;
const SWIZZLE_CODES: Readonly<Record<number, number>> = { 16: 0, 32: 3, 64: 2, 128: 1 };

/** Returns false for an instruction of another kind. */
export function emitMatrixInstruction(assembly: Assembly, instruction: Value): boolean {
  const { operation, operands, immediate } = instruction;
  const type = assembly.typeOf(instruction.type);
  switch (operation) {
    case 'fragment': {
      const zeroed = (): string => assembly.compute(type, `mov.${type}`, literal(type, 0));
      assembly.define(instruction, laneList(registersOf(fragmentOf(instruction))).map(zeroed));
      break;
    }
    case 'readFragment':
      assembly.define(instruction, [assembly.compute(type, 'mov.b32', assembly.lanesOf(operands[0])[immediate])]);
      break;
    case 'writeFragment':
      assembly.append('mov.b32', assembly.lanesOf(operands[0])[immediate], assembly.lanesOf(operands[1])[0]);
      break;
    case 'loadBlocks': {
      const move = instruction.detail as BlockMove;
      const registers = assembly.lanesOf(operands[0]).slice(immediate, immediate + move.count);
      assembly.append(spellBlockMove('ldmatrix', move), list(registers), addressOperand(assembly, operands[1]));
      break;
    }
    case 'storeBlocks': {
      const words = operands.slice(1).map((word) => assembly.compute('s32', 'mov.b32', assembly.lanesOf(word)[0]));
      const opcode = spellBlockMove('stmatrix', instruction.detail as BlockMove);
      assembly.append(opcode, addressOperand(assembly, operands[0]), list(words));
      break;
    }
    case 'multiplyFragments':
      (fragmentOf(operands[0]).unit.isAsynchronous ? emitWarpgroupProduct : emitWarpProducts)(assembly, instruction);
      break;
    case 'beginProducts':
      assembly.append('wgmma.fence.sync.aligned');
      break;
    case 'commitProducts':
      assembly.append('wgmma.commit_group.sync.aligned');
      break;
    case 'awaitProducts':
      assembly.append('wgmma.wait_group.sync.aligned', immediate);
      break;
    default:
      return false;
  }
  return true;
}

function emitWarpProducts(assembly: Assembly, { operands }: Value): void {
  const [sums, left, right] = operands.map((operand) => assembly.lanesOf(operand));
  const opcode = spellWarpProduct(fragmentOf(operands[0]), fragmentOf(operands[1]), fragmentOf(operands[2]));
  for (const at of laneList(sums.length / WARP_PRODUCT.sums)) {
    const part = (registers: readonly string[], count: number): string =>
      list(registers.slice(at * count, (at + 1) * count));
    const own = part(sums, WARP_PRODUCT.sums);
    assembly.append(opcode, own, list(left), part(right, WARP_PRODUCT.right), own);
  }
}

function emitWarpgroupProduct(assembly: Assembly, { operands, detail }: Value): void {
  const [sums, left, right, keeps] = operands;
  const { unit, positions, element } = fragmentOf(sums);
  const { left: leftLayout, right: rightLayout } = detail as FactorLayouts & { right: TileLayout };
  const types = [element, (leftLayout ?? fragmentOf(left)).element, rightLayout.element];
  const tiles = leftLayout ? [leftLayout, rightLayout] : [rightLayout];
  assembly.append(
    `wgmma.mma_async.sync.aligned.m${unit.rows}n${positions}k${unit.terms}.${types.join('.')}`,
    list(assembly.lanesOf(sums)),
    leftLayout ? describeTile(assembly, left, leftLayout) : list(assembly.lanesOf(left)),
    describeTile(assembly, right, rightLayout),
    assembly.lanesOf(keeps)[0],
    // Floats have a sign for each factor, and those of 16 bits can be transposed.
    ...(element === 'f32' ? [1, 1] : []),
    ...(MATRIX_ELEMENT_BYTES[rightLayout.element] === 2 ? tiles.map((tile) => Number(!tile.runsAlongSum)) : []),
  );
}

/** Returns the register of a matrix descriptor. */
function describeTile(
  assembly: Assembly,
  address: Value,
  { lineBytes, panelBytes = 0, runsAlongSum }: TileLayout,
): string {
  const steps = [panelBytes / PIECE_BYTES, (BLOCK_LINES * lineBytes) / PIECE_BYTES];
  const [leading, stride] = lineBytes === PIECE_BYTES && !runsAlongSum ? steps.reverse() : steps;
  const [base, displacement] = locate(assembly, address);
  // The products of one stage share the shift, and differ by a constant.
  const pieces = assembly.compute('s32', 'shr.u32', base, Math.log2(PIECE_BYTES));
  const low = assembly.compute(
    's32',
    'add.s32',
    pieces,
    displacement / PIECE_BYTES + (leading << DESCRIPTOR_SHIFTS.leading),
  );
  const high = (stride << DESCRIPTOR_SHIFTS.stride) | (SWIZZLE_CODES[lineBytes] << DESCRIPTOR_SHIFTS.swizzle);
  return assembly.compute('s64', 'mov.b64', list([low, String(high)]));
}

function list(registers: readonly string[]): string {
  return `{${registers.join(', ')}}`;
}
