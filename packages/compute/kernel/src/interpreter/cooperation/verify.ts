// The rules of the cooperative operations that can be checked without running a kernel.
import type { Capabilities, FactorType } from '@tsdnn/core';
import type { FactorLayouts } from '../../ir/cooperative-operations.js';
import { fragmentOf, MATRIX_ELEMENT_BYTES, registersOf } from '../../ir/fragments.js';
import type { Value } from '../../ir/kernel-function.js';

/** Says what is wrong with a cooperative operation, if anything is. */
export function findCooperativeProblem(instruction: Value, capabilities: Capabilities): string | undefined {
  if (capabilities.schedule === 'vector') return 'the vector schedule has no such instruction';
  const { operation, operands, immediate } = instruction;
  switch (operation) {
    case 'fragment': {
      const { unit, role, lines, positions } = fragmentOf(instruction);
      if (!capabilities.matrixUnits?.some((own) => JSON.stringify(own) === JSON.stringify(unit))) {
        return 'the device lacks this matrix unit';
      }
      const columns = role === 'sums' ? positions : role === 'right' ? lines : unit.columns;
      return columns % unit.columns === 0 && columns <= unit.maxColumns
        ? undefined
        : `the unit does not take ${columns} columns`;
    }
    case 'readFragment':
    case 'writeFragment': {
      const fragment = fragmentOf(operands[0]);
      if (fragment.unit.layout === 'opaque') return 'an opaque fragment has no registers';
      return immediate >= 0 && immediate < registersOf(fragment) ? undefined : `there is no register ${immediate}`;
    }
    case 'multiplyFragments':
      return findProductProblem(instruction);
    default:
      return undefined;
  }
}

function findProductProblem({ operands: [sums, left, right, keeps], detail }: Value): string | undefined {
  const { unit, positions } = fragmentOf(sums);
  const layouts = detail as FactorLayouts;
  const types = [layouts.left ?? fragmentOf(left), layouts.right ?? fragmentOf(right)].map(({ element }) => element);
  if (!types.every((type) => unit.types.includes(type as FactorType)) || (!unit.mixesTypes && types[0] !== types[1])) {
    return `the unit does not multiply ${types.join(' by ')}`;
  }
  if (!unit.isAsynchronous) {
    if (layouts.left || layouts.right || keeps.constant !== 1) return 'the unit only adds products of fragments';
    return fragmentOf(right).lines === positions ? undefined : 'the right factor and the sums differ in their columns';
  }
  if (!layouts.right) return 'the unit takes its right factor from local memory';
  const isTransposed = [layouts.left, layouts.right].some((layout) => layout && !layout.runsAlongSum);
  return isTransposed && MATRIX_ELEMENT_BYTES[types[0]] !== 2
    ? 'only tiles of 16 bits may run across the sum'
    : undefined;
}
