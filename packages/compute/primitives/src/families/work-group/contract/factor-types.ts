// Which contractions a matrix unit may take, and as what it takes their factors.

import { bitsOf, type DataType, type FactorType, type MatrixUnit } from '@tsdnn/core';
import type { ContractProblem, FpmathMode } from '../../../problem/problem.js';
import { storageOf } from '../unit-types.js';
import type { Factor } from './factors.js';

/** A `tf32` has the range and the digits of both 16-bit types, so it serves wherever one of those is allowed. */
const ROUNDED: Readonly<Record<FpmathMode, readonly FactorType[]>> = {
  strict: [],
  tf32: ['tf32'],
  f16: ['f16', 'tf32'],
  bf16: ['bf16', 'tf32'],
  any: ['bf16', 'f16', 'tf32'],
};

/** A type for each of `factors`, if `unit` has some that change no more than the problem allows. */
export function factorTypesFor(
  { arithmetic, fpmath = 'strict' }: ContractProblem,
  factors: readonly Factor[],
  unit: MatrixUnit,
): [FactorType, FactorType] | undefined {
  const dtypes = factors.map(({ access, value }): DataType => (value ? 'f32' : access.dtype));
  if (arithmetic) {
    const types = dtypes.map((dtype) => unit.types.find((type) => type === dtype && bitsOf(dtype) === 8));
    const fits = arithmetic === 'integers' && (unit.mixesTypes || types[0] === types[1]);
    return fits && types[0] && types[1] ? [types[0], types[1]] : undefined;
  }
  const type = unit.types.find((candidate) =>
    dtypes.every(
      (dtype) => holdsExactly(candidate, dtype) || (bitsOf(dtype) === 32 && ROUNDED[fpmath].includes(candidate)),
    ),
  );
  return type && [type, type];
}

/** Whether the factor's bits are those that the unit takes. */
export function isStoredAs({ access, value }: Factor, type: FactorType): boolean {
  return !value && access.dtype === storageOf(type);
}

function holdsExactly(type: FactorType, dtype: DataType): boolean {
  if (type === 's8' || type === 'u8' || dtype === 'e8m0') return false;
  return dtype === type || bitsOf(dtype) <= 8 || (type === 'tf32' && bitsOf(dtype) === 16);
}
