// Fragments as WGSL's subgroup matrices, whose layout is opaque.
import { UnimplementedError } from '@tsdnn/core';
import { type Fragment, fragmentOf } from '../../ir/fragments.js';
import type { KernelBuffer, Value } from '../../ir/kernel-function.js';
import type { TileLayout } from '../../ir/local-tiles.js';
import type { KernelMemory } from './memory.js';
import type { Prelude } from './prelude.js';

/** The text of an address is an `i32`. */
export function printMatrixOperation(
  prelude: Prelude,
  memory: KernelMemory,
  instruction: Value,
  [fragment, ...others]: readonly string[],
  name: string,
): string {
  const { operation, operands } = instruction;
  const layout = instruction.detail as TileLayout;
  const place = (): string[] => memory.linesAt(operands[1].buffer as KernelBuffer, others[0], layout.lineBytes);
  switch (operation) {
    case 'fragment': {
      prelude.enable('chromium_experimental_subgroup_matrix');
      // Its analysis cannot see that all threads of a subgroup have the same quotient of their number.
      prelude.silence('chromium.subgroup_matrix_uniformity');
      if (fragmentOf(instruction).element === 'f16') prelude.enable('f16');
      return `var ${name} = ${typeOf(fragmentOf(instruction))}()`;
    }
    case 'loadFragment': {
      const described = fragmentOf(operands[0]);
      const order = layout.runsAlongSum === (described.role === 'left') ? 'row_major' : 'col_major';
      return `${fragment} = subgroupMatrixLoad<${typeOf(described)}, ${order}>(${place().join(', ')})`;
    }
    case 'storeFragment':
      return `subgroupMatrixStore<row_major>(${place().toSpliced(2, 0, fragment).join(', ')})`;
    case 'multiplyFragments':
      return `${fragment} = subgroupMatrixMultiplyAccumulate(${others[0]}, ${others[1]}, ${fragment})`;
    default:
      throw new UnimplementedError(`WGSL has no ${operation}`);
  }
}

/** A type names the columns first. Unsigned bytes sum in `u32`, which has the bits of the `s32` sum. */
function typeOf({ unit, role, element, lines, positions }: Fragment): string {
  const component = element === 's32' && unit.types[0] === 'u8' ? 'u32' : element.replace(/^s/, 'i');
  const [columns, rows] = role === 'right' ? [lines, positions] : [positions, lines];
  return `subgroup_matrix_${role === 'sums' ? 'result' : role}<${component}, ${columns}, ${rows}>`;
}
