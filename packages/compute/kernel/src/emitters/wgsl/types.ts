import { UnimplementedError } from '@tsdnn/core';
import type { ScalarType } from '../../ir/operations.js';

const SCALAR_NAMES: Partial<Record<ScalarType, string>> = { bool: 'bool', s32: 'i32', s64: 'vec2<u32>', f32: 'f32' };

/** `type` is not `index`, whose width the dialect has resolved by now. */
export function typeName(type: ScalarType, lanes = 1): string {
  const scalar = SCALAR_NAMES[type];
  if (!scalar) throw new UnimplementedError(`WebGPU has no ${type} type`);
  return withLanes(scalar, lanes);
}

export function withLanes(scalar: string, lanes: number): string {
  return lanes === 1 ? scalar : `vec${lanes}<${scalar}>`;
}
