// An op for each element-wise function, and casts.
import type { DataType } from '@tsdnn/core';
import {
  type BitFunction,
  binaryAlgorithms,
  bitFunctions,
  FUNCTIONS,
  type FunctionName,
  scalarTypeOf,
} from '@tsdnn/primitives/lowering';
import { cast, map } from '../nodes/create.js';
import type { Node } from '../nodes/node.js';
import {
  attribute,
  COMPUTED_TYPES,
  defineOp,
  type OpDefinition,
  type OperandDefinition,
  TENSOR_TYPES,
  tensor,
} from './definition.js';

type FunctionOp = OpDefinition<{ alpha: number; beta: number }, Node>;

const BINARY_FUNCTIONS: readonly FunctionName[] = [
  ...binaryAlgorithms,
  'and',
  'or',
  'xor',
  'power',
  'prelu',
  'remainder',
  'bitAnd',
  'bitOr',
  'bitXor',
];

function operandsOf(name: FunctionName): OperandDefinition[] {
  const types = COMPUTED_TYPES.filter((dtype) => FUNCTIONS[name].types.includes(scalarTypeOf(dtype)));
  const pair = ['a', 'b'].map((operand) => ({ name: operand, types }));
  if (name === 'select') return [{ name: 'condition', types: ['boolean'], ownType: true }, ...pair];
  return BINARY_FUNCTIONS.includes(name) ? pair : [{ name: 'src', types }];
}

function functionOp(name: FunctionName): FunctionOp {
  return {
    operands: operandsOf(name),
    attributes: { alpha: attribute.number(0), beta: attribute.number(0) },
    ...(FUNCTIONS[name].givesBool && { resultType: (): DataType => 'boolean' }),
    lower: (operands, { alpha, beta }) => map(name, operands, alpha, beta),
  };
}

const CAST_ATTRIBUTES = { dtype: attribute.choice(TENSOR_TYPES) };

const functionNames = (Object.keys(FUNCTIONS) as FunctionName[]).filter((name) => !bitFunctions.includes(name));

export const ELEMENTWISE_OPS = {
  ...(Object.fromEntries(functionNames.map((name) => [name, functionOp(name)])) as Record<
    Exclude<FunctionName, BitFunction>,
    FunctionOp
  >),
  cast: defineOp({
    operands: [tensor('src')],
    keepsTypes: true,
    folding: 'transparent',
    attributes: CAST_ATTRIBUTES,
    resultType: ({ dtype }) => dtype,
    lower: ([src], { dtype }) => cast(src, dtype),
  }),
};
