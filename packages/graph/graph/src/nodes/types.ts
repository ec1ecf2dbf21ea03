// The kinds of element types. Nodes compute floats in f32 alone: the narrower types only hold values.
import { bitsOf, type DataType } from '@tsdnn/core';

export const FLOAT_TYPES: readonly DataType[] = ['f32', 'f16', 'bf16', 'f8_e5m2', 'f8_e4m3', 'e8m0', 'f4_e2m1'];

export const INTEGER_TYPES: readonly DataType[] = ['s32', 's64', 's8', 'u8', 's4', 'u4'];

export function isNarrowFloat(dtype: DataType): boolean {
  return dtype !== 'f32' && FLOAT_TYPES.includes(dtype);
}

/** A value is rounded to these only where it is stored. */
export function isHalf(dtype: DataType): boolean {
  return dtype === 'f16' || dtype === 'bf16';
}

/** Whether f32 holds every number of the type, in more bits. */
export function isNarrowNumber(dtype: DataType): boolean {
  return bitsOf(dtype) < bitsOf('f32') && dtype !== 'boolean';
}

/** Whether a typed array holds codes for the elements, rather than the numbers themselves. */
export function isCoded(dtype: DataType): boolean {
  return isNarrowFloat(dtype) || bitsOf(dtype) < bitsOf('u8');
}
