// Seeded values for the inputs of a graph, in the ranges that the ops which read them need.
import { type DataType, elementCount, type Shape } from '@tsdnn/core';
import type { LogicalOp, LogicalOpKind, LogicalTensor } from '@tsdnn/graph';
import { encode, formatOf, randomValues, type Tensor } from '@tsdnn/reference';
import type { Range } from '../drivers/driver.js';

/** Timed inputs repeat this many values: twice a prime, so that rows differ and 4-bit elements fill whole bytes. */
const PATTERN_LENGTH = 2 * 4099;

const POSITIVE: Range = [0.5, 2];

/** Wide enough to reach the corners of the activations, and to saturate some quantised elements. */
const WIDE: Range = [-4, 4];

/** By port. */
const RANGES: Partial<Record<LogicalOpKind, Readonly<Record<number, Range>>>> = {
  BatchNormForwardTraining: { 2: POSITIVE },
  BatchNormInference: { 4: POSITIVE },
  BatchNormTrainingBackward: { 3: POSITIVE },
  Divide: { 1: POSITIVE },
  Dropout: { 1: [0, 2 ** 40], 2: [0, 2 ** 20], 3: [0.2, 0.4] },
  DynamicQuantize: { 0: WIDE, 1: [0.02, 0.2], 2: [0, 4] },
  HardSwish: { 0: WIDE },
  HardSwishBackward: { 0: WIDE },
  LayerNormBackward: { 3: POSITIVE },
  Log: { 0: POSITIVE },
  Pow: { 0: POSITIVE },
  Quantize: { 0: WIDE },
  Reciprocal: { 0: POSITIVE },
  ReduceProd: { 0: [0.9, 1.1] },
  Round: { 0: WIDE },
  Sqrt: { 0: POSITIVE },
  SqrtBackward: { 0: POSITIVE },
};

/** An s32 is an index or a length, and some rows of a causal mask should be shut. */
const SMALL_INTEGERS: Range = [0, 4];

function wholeRange(dtype: DataType): Range {
  const { isInteger, min, max } = formatOf(dtype);
  if (dtype === 's32') return SMALL_INTEGERS;
  return isInteger || dtype === 'boolean' ? [min, max] : [-1, 1];
}

/** In a graph of several ops, dequantised values stay near 1, so that what follows is not mostly saturated. */
function rangeAt({ kind, attributes, inputs }: LogicalOp, port: number, ops: readonly LogicalOp[]): Range | undefined {
  if (kind === 'DynamicDequantize') {
    const [least, most] = wholeRange(inputs[0].dtype);
    return ([undefined, [0.5 / most, 1 / most], [least, most]] as const)[port];
  }
  if (kind === 'Dequantize' && ops.length > 1) {
    const [[scale], [center = 0]] = [attributes.scales, attributes.zps] as number[][];
    const reach = Math.max(1 / scale, 2);
    return [center - reach, center + reach];
  }
  const isMaskValue = kind === 'Select' && port === 2 && elementCount(inputs[port].shape ?? []) === 1;
  if (isMaskValue && ops.some((op) => op.attributes.mode === 'inf_as_zero')) return [-Infinity, -Infinity];
  return RANGES[kind]?.[port];
}

/** The values of an input of `ops`. Another `shape` gives that many of the same kind. */
export function valuesOfInput(ops: readonly LogicalOp[], { id, dtype }: LogicalTensor, shape: Shape): Tensor {
  const asked = ops.flatMap((op) =>
    op.inputs.map((input, port) => (input.id === id ? rangeAt(op, port, ops) : undefined)),
  );
  const [min, max] = asked.find((range) => range !== undefined) ?? wholeRange(dtype);
  if (min === max) return { shape, data: new Float64Array(elementCount(shape)).fill(min) };
  return randomValues(shape, dtype, { seed: id + 1, min, max });
}

/** The bytes that a timed input repeats. */
export function patternOfInput(ops: readonly LogicalOp[], input: LogicalTensor): Uint8Array {
  return new Uint8Array(encode(input.dtype, valuesOfInput(ops, input, [PATTERN_LENGTH]).data).buffer);
}
