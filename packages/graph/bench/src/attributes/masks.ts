// Masks say along which axes an attribute's values vary: bit i stands for axis i. benchdnn also has names for some.
import { MAX_RANK, type Shape } from '@tsdnn/core';
import { parseChoice, parseInteger } from '../input/option.js';

const ALL_AXES = 2 ** MAX_RANK - 1;

const POLICY_MASKS = {
  common: 0,
  host_scalar: 0,
  per_dim_0: 1,
  per_dim_1: 2,
  per_oc: 2,
  per_dim_01: 3,
  per_ocic: 3,
  per_dim_2: 4,
  per_dim_3: 8,
  per_tensor: ALL_AXES,
  mx: ALL_AXES,
  dynamic_fp: ALL_AXES,
} as const;

export type Policy = number | keyof typeof POLICY_MASKS;

/** What `per_oc` and `per_ocic` mean for a tensor whose channels are not where an activation has them. */
export type ChannelMasks = Readonly<Partial<Record<Policy, number>>>;

export function parseMask(text: string): number {
  return parseInteger('mask', text, 0, ALL_AXES);
}

export function parsePolicy(text: string): Policy {
  if (/^\d/.test(text)) return parseMask(text);
  return parseChoice('mask', text, Object.keys(POLICY_MASKS) as (keyof typeof POLICY_MASKS)[]);
}

export function maskOf(policy: Policy, rank: number = MAX_RANK, channels: ChannelMasks = {}): number {
  return (channels[policy] ?? (typeof policy === 'number' ? policy : POLICY_MASKS[policy])) & (2 ** rank - 1);
}

/** `shape` with ones on the axes whose bit in `mask` is clear. */
export function maskShape(shape: Shape, mask: number): Shape {
  return shape.map((size, axis) => ((mask >> axis) & 1 ? size : 1));
}

/** The axes whose bit in `mask` is set, but for empty ones. */
export function maskedAxes(shape: Shape, mask: number): number[] {
  return [...shape.keys()].filter((axis) => (mask >> axis) & 1 && shape[axis] > 0);
}
