// Branches and loops. Each is an op that holds blocks of other ops.
import { type DataType, formatShape, InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { type Block, type Control, shapeDecidingValues, type Value } from '../description.js';
import { entriesOf, type OpDefinition, type OperandDefinition, TENSOR_TYPES } from './definition.js';

export interface ControlOp {
  readonly definition: OpDefinition;
  readonly operands: readonly Value[];
  readonly resultTypes: readonly DataType[];
  readonly control: Control;
}

const CONDITION: OperandDefinition = { name: 'condition', types: ['boolean'], ownType: true };

function carried(name: string, known = false): OperandDefinition {
  return { name, types: TENSOR_TYPES, ownType: true, known };
}

function checkTypes(argument: string, values: readonly Value[], expected: readonly DataType[]): void {
  const given = values.map(({ dtype }) => dtype);
  if (String(given) === String(expected)) return;
  throw new InvalidArgumentError(argument, `expected the types [${expected.join(', ')}], got [${given.join(', ')}]`);
}

export function checkSingle(name: string, shape: readonly Extent[]): void {
  if (extent.isEqual(extent.product(shape), 1)) return;
  throw new InvalidArgumentError(name, `expected one element, got the shape ${formatShape(shape)}`);
}

/** Its operands are the condition, and what the blocks capture. A plan holds only the block that is taken. */
export function branchOp(label: string, condition: Value, then: Block, otherwise: Block): ControlOp {
  const resultTypes = then.results.map(({ dtype }) => dtype);
  checkTypes(`${label}: the second branch's results`, otherwise.results, resultTypes);
  const blocks = [then, otherwise];
  const captures = [...new Set(blocks.flatMap((block) => block.captures))];
  const deciding = shapeDecidingValues({ ops: blocks.flatMap(({ ops }) => ops) });
  const definition: OpDefinition = {
    operands: [{ ...CONDITION, known: true }, ...captures.map((value) => carried('capture', deciding.has(value)))],
    keepsTypes: true,
    attributes: {},
    lower: ([flag, ...nodes], _, lowerBlock) => {
      checkSingle('condition', flag.shape);
      const taken = entriesOf('condition', flag)[0] ? then : otherwise;
      return lowerBlock?.(taken, new Map(captures.map((value, at) => [value, nodes[at]]))) ?? [];
    },
  };
  return { definition, operands: [condition, ...captures], resultTypes, control: { kind: 'branch', blocks } };
}

/** Its operands are the count, the condition and the carried values, and then what the body captures. */
export function loopOp(label: string, initial: readonly Value[], body: Block): ControlOp {
  const stateTypes = initial.slice(1).map(({ dtype }) => dtype);
  checkTypes(`${label}: the body's first results`, body.results.slice(0, stateTypes.length), stateTypes);
  const operands = [...initial, ...body.captures];
  const definition: OpDefinition = {
    operands: [{ name: 'count', types: ['s64'] }, CONDITION, ...operands.slice(2).map(() => carried('state'))],
    attributes: {},
    lower: () => {
      throw new UnimplementedError('a loop cannot be part of one plan');
    },
  };
  const resultTypes = body.results.slice(1).map(({ dtype }) => dtype);
  return { definition, operands, resultTypes, control: { kind: 'loop', blocks: [body] } };
}
