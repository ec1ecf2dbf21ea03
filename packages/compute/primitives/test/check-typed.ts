// Checks primitives with any types and attributes: each argument gets values that its type holds, over its full range.
import type { DataType, Engine, Memory, Shape } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect } from 'vitest';
import type { AttributeOptions, PrimitiveDescriptor } from '../src/index.js';
import type { Draw } from './arbitraries.js';
import { download, upload } from './check.js';

export type Tensors = Record<string, reference.Tensor>;

export const FLOATS: DataType[] = ['f32', 'f16', 'bf16', 'f8_e5m2', 'f8_e4m3'];
export const BYTES: DataType[] = ['s8', 'u8'];
export const NIBBLES: DataType[] = ['s4', 'u4', 'f4_e2m1'];

/** All cases where an engine is worth many, and the last one elsewhere. */
export const thinned = <Case>(isBroad: boolean, all: readonly Case[]) => (isBroad ? all : all.slice(-1));

const isInteger = (dtype: DataType) => reference.formatOf(dtype).isInteger;
export const tensorOf = (shape: Shape, data: ArrayLike<number>) => ({ shape, data: Float64Array.from(data) });

function rangeOf(name: string, dtype: DataType) {
  if (name.endsWith('Scales')) return { min: 0.25, max: 2 };
  if (name === 'dropoutProbability') return { min: 0.2, max: 0.6 };
  if (dtype === 's32' || dtype === 's64') return { min: -300, max: 300 };
  return isInteger(dtype) ? {} : { min: -3, max: 3 };
}

/** Gives every argument's values after the run, and under `before` those that `dst` had. */
export async function runTyped(described: PrimitiveDescriptor, given: Tensors = {}): Promise<Tensors> {
  using primitive = await described.compile();
  const tensors: Tensors = {};
  const memories: Record<string, Memory> = {};
  for (const [seed, [name, descriptor]] of Object.entries(primitive.descriptors).entries()) {
    const { shape, dtype } = descriptor;
    tensors[name] = given[name] ?? reference.randomValues(shape, dtype, { seed, ...rangeOf(name, dtype) });
    memories[name] = upload(primitive.engine, descriptor, tensors[name]);
  }
  await primitive.execute(memories);
  tensors.before = tensors.dst;
  for (const name of primitive.outputs) tensors[name] = await download(memories[name]);
  for (const memory of Object.values(memories)) memory.dispose();
  return tensors;
}

export function quantizationOf({ scales, zeroPoints }: AttributeOptions, tensors: Tensors, name: string) {
  return {
    scales: scales?.[name] && { ...scales[name], data: tensors[`${name}Scales`].data },
    zeroPoints: zeroPoints?.[name] && { ...zeroPoints[name], data: tensors[`${name}ZeroPoints`].data },
  };
}

export function expectStored(
  actual: reference.Tensor,
  expected: reference.Reference,
  dtype: DataType,
  options?: reference.StoreOptions,
) {
  const exact = dtype === 'f64' ? reference.inDoublePrecision(expected) : expected;
  expect(reference.compare(actual, reference.storedAs(exact, dtype, options)).mismatches).toEqual([]);
}

/** `compute` gets the primitive's options, with the values that its sources stand for in place of their layouts. */
export async function checkTyped<Options extends AttributeOptions>(
  engine: Engine,
  describePrimitive: (engine: Engine, options: Options) => unknown,
  compute: (options: never) => reference.Reference,
  options: Options,
  given?: Tensors,
) {
  const described = describePrimitive(engine, options) as PrimitiveDescriptor;
  const tensors = await runTyped(described, given);
  const sources = Object.keys(described.descriptors)
    .filter((name) => name !== 'dst')
    .map((name) => [name, reference.dequantize(tensors[name], quantizationOf(options, tensors, name))]);
  let expected = compute({ ...options, ...Object.fromEntries(sources) } as never);
  if (options.dropout) {
    const dropout = { probability: tensors.dropoutProbability.data[0], mask: tensors.dropoutMask };
    expect(reference.isFairMask(dropout)).toBe(true);
    expected = reference.withDropout(expected, dropout);
  }
  const chain = (options.postOps ?? []).map((postOp, at) => {
    const [tensor, src2] = [tensors[`postOp${at}`], tensors[`postOp${at}Condition`]];
    return { ...postOp, ...(src2 && { kind: 'select', src2 }), dst: tensors.before, src1: tensor, weights: tensor };
  });
  expected = reference.quantize(reference.withPostOps(expected, chain), quantizationOf(options, tensors, 'dst'));
  const rounding = options.rounding?.dst;
  expectStored(tensors.dst, expected, described.descriptors.dst.dtype, {
    rounding,
    saturates: rounding === 'stochastic',
  });
  return tensors;
}

/** A mask and groups for a tensor: mostly one of the `usual` masks, and otherwise any. */
function granularity(draw: Draw, shape: Shape, usual: number[]) {
  const mask = draw.chance(0.75) ? draw.pick(usual) : draw.integer(0, 2 ** shape.length - 1);
  const groups = shape.map((size, axis) => {
    const divisors = [1, 2, 3, 8, 16, 32].filter((group) => size % group === 0);
    return (mask >> axis) & 1 && draw.chance(0.6) ? divisors[Math.max(0, divisors.length - draw.integer(1, 2))] : 1;
  });
  return { mask, groups };
}

/** Scales and zero points for some of the tensors, each given with its usual masks. */
export function quantization(draw: Draw, tensors: Record<string, [{ shape: Shape; dtype: DataType }, number[]]>) {
  const options = { scales: {}, zeroPoints: {} };
  for (const [name, [{ shape, dtype }, usual]] of Object.entries(tensors)) {
    if (draw.chance(0.5)) {
      const type = draw.pick(['f32', 'f32', 'bf16', 'f16', 'e8m0', 'f8_e4m3']);
      options.scales[name] = { ...granularity(draw, shape, usual), dtype: type };
    }
    if (isInteger(dtype) && draw.chance(0.5)) {
      const type = draw.pick(['s32', 's32', 's8', 'u8', 's4', 'u4']);
      options.zeroPoints[name] = { ...granularity(draw, shape, usual), dtype: type };
    }
  }
  return options;
}
