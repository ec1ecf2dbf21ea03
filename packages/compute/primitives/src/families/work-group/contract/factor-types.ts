// Which contractions a matrix unit may take, and as what it takes their factors.
import { bitsOf, type DataType, type FactorType, type MatrixUnit } from '@tsdnn/core';
import type { ContractProblem } from '../../../problem/problem.js';
import { storageOf, takesAs } from '../unit-types.js';
import type { Factor } from './factors.js';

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
  const type = unit.types.find((candidate) => dtypes.every((dtype) => takesAs(candidate, dtype, fpmath)));
  return type && [type, type];
}

/** Whether the factor's bits are those that the unit takes. */
export function isStoredAs({ access, value }: Factor, type: FactorType): boolean {
  return !value && access.dtype === storageOf(type);
}
