// Every op of oneDNN's Graph API by its kind.
import { describeValue, InvalidArgumentError } from '@tsdnn/core';
import { ACTIVATION_RECORDS } from './activations.js';
import { ARITHMETIC_RECORDS } from './arithmetic.js';
import { CONTRACTION_RECORDS } from './contractions.js';
import { MOVEMENT_RECORDS } from './movement.js';
import { NORMALIZATION_RECORDS } from './normalization.js';
import { QUANTIZATION_RECORDS } from './quantization.js';
import type { Attribute, OpRecord } from './record.js';
import { REDUCTION_RECORDS } from './reductions.js';
import { SAMPLING_RECORDS } from './sampling.js';

const RECORDS = {
  ...ACTIVATION_RECORDS,
  ...ARITHMETIC_RECORDS,
  ...CONTRACTION_RECORDS,
  ...MOVEMENT_RECORDS,
  ...NORMALIZATION_RECORDS,
  ...QUANTIZATION_RECORDS,
  ...REDUCTION_RECORDS,
  ...SAMPLING_RECORDS,
};

export type LogicalOpKind = keyof typeof RECORDS;

/** With their defaults filled in. */
export type LogicalAttributes<Kind extends LogicalOpKind> =
  (typeof RECORDS)[Kind] extends OpRecord<infer Values> ? Readonly<Values> : never;

export const logicalOpKinds = Object.keys(RECORDS).sort() as readonly LogicalOpKind[];

export function checkKind(argument: string, kind: unknown): LogicalOpKind {
  if (logicalOpKinds.includes(kind as LogicalOpKind)) return kind as LogicalOpKind;
  const spelling = typeof kind === 'string' && logicalOpKinds.find((own) => own.toLowerCase() === kind.toLowerCase());
  const expected = spelling ? `the spelling ${spelling}` : "one of oneDNN's op kinds";
  throw new InvalidArgumentError(argument, `expected ${expected}, got ${describeValue(kind)}`);
}

export function recordOf(kind: LogicalOpKind): OpRecord {
  return RECORDS[kind] as OpRecord;
}

/** The names of an op's attributes, each with its type as oneDNN's JSON spells it. */
export function attributeTypesOf(kind: LogicalOpKind): Map<string, Attribute['type']> {
  return new Map(Object.entries(recordOf(checkKind('kind', kind)).attributes).map(([name, { type }]) => [name, type]));
}
