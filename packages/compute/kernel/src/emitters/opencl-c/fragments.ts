// Cooperative operations in OpenCL C. A fragment is an array with constant indices, which compilers keep in registers.
import { fragmentOf, registersOf } from '../../ir/fragments.js';
import { laneList, type Value } from '../../ir/kernel-function.js';
import { printLane } from '../c-like/expressions.js';
import { intelProductOf, PRODUCT_LANES } from '../gpu/intel-products.js';
import type { Helpers } from './helpers.js';
import { printInlinePtx } from './inline-ptx.js';

export function printCooperative(
  helpers: Helpers,
  isIntel: boolean,
  instruction: Value,
  texts: readonly string[],
  name: string,
): string {
  const { operation, type, immediate } = instruction;
  if (operation === 'fragment')
    return `${type === 'f32' ? 'float' : 'int'} ${name}[${registersOf(fragmentOf(instruction))}] = {0}`;
  if (operation === 'readFragment') return `${texts[0]}[${immediate}]`;
  if (operation === 'writeFragment') return `${texts[0]}[${immediate}] = ${texts[1]}`;
  if (isIntel && operation === 'subgroupBarrier') return 'sub_group_barrier(CLK_LOCAL_MEM_FENCE)';
  if (isIntel && operation === 'multiplyFragments') return printIntelProduct(helpers, instruction, texts);
  return printInlinePtx(instruction, texts);
}

function printIntelProduct(helpers: Helpers, instruction: Value, texts: readonly string[]): string {
  const { name, parameters, order } = intelProductOf(instruction);
  const lanes = laneList(PRODUCT_LANES);
  const types = parameters.map((element) => `${element}${PRODUCT_LANES}`);
  const result = types[types.length - 1];
  // Older compilers have these functions, but no header that declares them.
  helpers.declare(name, `${result} __attribute__((overloadable)) ${name}(${types.join(', ')});`);
  const vectors = order.map(
    (operand, at) =>
      `(${types[at]})(${lanes.map((lane) => `(${parameters[at]})${texts[operand]}[${lane}]`).join(', ')})`,
  );
  const updates = lanes.map((lane) => `${texts[0]}[${lane}] = ${printLane('sums', lane)};`);
  return `{ const ${result} sums = ${name}(${vectors.join(', ')}); ${updates.join(' ')} }`;
}
