// The functions of cl_intel_subgroup_matrix_multiply_accumulate, which OpenCL C and SPIR-V kernels both call.
import { fragmentOf, MATRIX_ELEMENT_BYTES, perRegisterOf } from '../../ir/fragments.js';
import { type KernelFunction, type Value, walk } from '../../ir/kernel-function.js';

/** Every parameter is a vector of so many, one for each of a fragment's registers. */
export const PRODUCT_LANES = 8;

export type ProductElement = 'short' | 'ushort' | 'int' | 'uint' | 'float';

export interface IntelProduct {
  readonly name: string;
  /** The left factor, the right one, and the sums, which it also returns. */
  readonly parameters: readonly ProductElement[];
  /** The instruction's operands, in that order. */
  readonly order: readonly number[];
}

/** Takes a `multiplyFragments`. */
export function intelProductOf({ operands }: Value): IntelProduct {
  const [sums, ...factors] = operands.slice(0, 3).map(fragmentOf);
  const names = factors.map(({ element }) => (element === 's8' ? 'i8' : element));
  const parameters = factors.map((factor): ProductElement => {
    const isShort = perRegisterOf(factor) * MATRIX_ELEMENT_BYTES[factor.element] === 2;
    return `${factor.element === 'u8' ? 'u' : ''}${isShort ? 'short' : 'int'}` as const;
  });
  return {
    name: `intel_sub_group_${names.join('_')}_matrix_mad_k${sums.unit.terms}`,
    parameters: [...parameters, sums.element === 'f32' ? 'float' : 'int'],
    order: [1, 2, 0],
  };
}

/** The size of subgroup that a kernel must ask for, if it uses those functions. */
export function requiredSubgroupSize({ body }: KernelFunction): number | undefined {
  let size: number | undefined;
  walk(body, (instruction) => {
    const unit = instruction.operation === 'fragment' ? fragmentOf(instruction).unit : undefined;
    if (unit?.layout === 'columns') size = unit.threads;
  });
  return size;
}
