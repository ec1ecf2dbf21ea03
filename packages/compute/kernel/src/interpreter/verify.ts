// The rules of the IR that can be checked without running a kernel, and that the builder leaves unchecked for speed.
import { BuildError, type Capabilities } from '@tsdnn/core';
import { cooperativeFeatureOf, isCooperative } from '../ir/cooperative-operations.js';
import type { Block, KernelFunction, Value } from '../ir/kernel-function.js';
import { ELEMENT_BYTES, hasEffect, isSpecialFloat, OPTIONAL_FEATURES, TABLE_LENGTH } from '../ir/operations.js';
import { printInstruction, printType } from '../ir/print-kernel.js';
import { evaluatorOf } from './arithmetic.js';
import { findCooperativeProblem } from './cooperation/verify.js';

const WORK_GROUP_LANES = [2, 4];
const WIDE_LANES = [2, 4, 8, 16];
const AXES = 3;
const S32_BITS = 32;

/** Throws a `BuildError` if a real emitter for `capabilities` could refuse or mistranslate `kernel`. */
export function verifyKernel(kernel: KernelFunction, capabilities: Capabilities): void {
  const isVectorSchedule = capabilities.schedule === 'vector';
  const groupLanes = capabilities.features.includes(OPTIONAL_FEATURES.wideVectors) ? WIDE_LANES : WORK_GROUP_LANES;
  const vectorLanes = isVectorSchedule ? [capabilities.vectorBytes / ELEMENT_BYTES.f32] : groupLanes;
  const swapping = isVectorSchedule ? 1 : Math.min(capabilities.swappingThreads ?? 1, kernel.signature.groupSize[0]);
  const visible = new Set<Value>();

  const findProblem = (instruction: Value): string | undefined => {
    const hidden = instruction.operands.find((operand) => operand.operation !== 'constant' && !visible.has(operand));
    if (hidden) return `%${hidden.id} is used outside the block that defines it`;
    const odd = [instruction, ...instruction.operands].find(({ lanes }) => lanes > 1 && !vectorLanes.includes(lanes));
    if (odd) return `a vector has ${odd.lanes} lanes; expected ${vectorLanes.join(' or ')}`;
    if (!usesVariablesRightly(instruction)) return 'a variable is the first operand of read and write, and no other';
    if (!fitsSchedule(instruction, isVectorSchedule)) return 'the vector schedule has no such instruction';
    const feature = featureOf(instruction);
    if (feature && !capabilities.features.includes(feature)) return `the device lacks the feature ${feature}`;
    if (isCooperative(instruction.operation)) return findCooperativeProblem(instruction, capabilities);
    if (!hasValidImmediate(instruction, swapping)) return `the immediate ${instruction.immediate} is out of range`;
    if (hasValidTypes(instruction)) return undefined;
    return `${instruction.operation} does not take ${instruction.operands.map(printType).join(', ')}`;
  };

  const visit = (block: Block = [], counter?: Value): void => {
    if (counter) visible.add(counter);
    for (const instruction of block) {
      const problem = findProblem(instruction);
      if (problem) {
        throw new BuildError(`kernel ${kernel.signature.name}: ${problem}`, printInstruction(instruction));
      }
      visit(instruction.body, instruction.operation === 'loop' ? instruction : undefined);
      visit(instruction.otherwise);
      if (!hasEffect(instruction.operation)) visible.add(instruction);
    }
    for (const instruction of block) visible.delete(instruction);
    if (counter) visible.delete(counter);
  };
  visit(kernel.body);
}

function featureOf({ operation, type, buffer }: Value): string | undefined {
  if (type === 'f64') return OPTIONAL_FEATURES.f64;
  if (/(Bytes|Shorts)$/.test(operation)) return OPTIONAL_FEATURES.dotBytes;
  if (operation === 'dotBfloats' || operation === 'roundBfloat') return OPTIONAL_FEATURES.dotBfloats;
  if (operation === 'lookUp') return OPTIONAL_FEATURES.permutes;
  if (isSpecialFloat(operation)) return OPTIONAL_FEATURES.specialFloats;
  return buffer?.element === 'f16' ? OPTIONAL_FEATURES.f16 : cooperativeFeatureOf(operation);
}

function usesVariablesRightly({ operation, operands }: Value): boolean {
  const takesVariable = operation === 'read' || operation === 'write';
  return operands.every((operand, at) => (operand.operation === 'variable') === (takesVariable && at === 0));
}

function fitsSchedule({ operation, immediate, lanes }: Value, isVectorSchedule: boolean): boolean {
  if (operation === 'dotHalves') return isVectorSchedule && lanes > 1;
  return !isVectorSchedule || !(operation === 'pack' || (operation === 'extract' && immediate !== 0));
}

function hasValidImmediate({ operation, immediate, lanes, operands }: Value, swappingThreads: number): boolean {
  const isBelow = (limit: number): boolean => immediate >= 0 && immediate < limit;
  if (!Number.isInteger(immediate)) return false;
  switch (operation) {
    case 'group':
    case 'thread':
      return isBelow(AXES);
    case 'shiftLeft':
    case 'shiftRight':
      return isBelow(S32_BITS);
    case 'extract':
      return isBelow(operands[0].lanes);
    case 'swapLanes':
      return isBelow(lanes) && Number.isInteger(Math.log2(immediate));
    case 'swapThreads':
      return isBelow(swappingThreads) && Number.isInteger(Math.log2(immediate));
    default:
      return true;
  }
}

/** The builder has made the operands agree with each other. This asks whether the operation takes their type. */
function hasValidTypes(instruction: Value): boolean {
  const { operation, type, lanes, operands } = instruction;
  switch (operation) {
    case 'select':
    case 'extract':
    case 'swapLanes':
      return type !== 'bool';
    case 'swapThreads':
    case 'bitcast':
      return operands[0].type === 'f32' || operands[0].type === 's32';
    case 'lookUp':
      return operands[0].type === 's32' && (instruction.detail as number[]).length === TABLE_LENGTH;
    case 'gather':
      return lanes > 1;
    case 'splat':
    case 'pack':
    case 'firstLanes':
    case 'load':
    case 'loadWord':
    case 'variable':
    case 'read':
      return true;
    default:
      return operands.length === 0 || hasEffect(operation) || evaluatorOf(instruction) !== undefined;
  }
}
