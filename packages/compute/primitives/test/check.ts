// Runs a primitive on seeded data in its own layouts, with everything else in the buffers poisoned.
import { bitsOf, type Engine, Memory, type MemoryDescriptor } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import {
  compare,
  decode,
  encode,
  type Reference,
  randomTensor,
  roundTo,
  type Tensor,
  withPostOps,
} from '@tsdnn/reference';
import fc from 'fast-check';
import { expect } from 'vitest';
import { compilesQuickly, interpreterEngines, type TestEngine, testEngines } from '../../../../tools/test/engines.js';
import { onEngines, SCALE, SEED } from '../../../../tools/test/suites.js';
import type { PostOp, PrimitiveDescriptor } from '../src/index.js';

/** Tiny caches and many threads bring the blocking of large problems down to sizes that the interpreter can check. */
const cramped: TestEngine = {
  name: 'interpreter/cramped',
  open: () =>
    openInterpreterEngine({
      schedule: 'vector',
      vectorBytes: 16,
      level1Bytes: 256,
      level2Bytes: 4096,
      computeUnits: 5,
    }),
};

export interface Suite {
  engine(): Engine;
  /** Whether the engine is quick enough, or checks enough, to be worth many cases. */
  readonly isBroad: boolean;
  /** Checks a property on `runs` seeded cases, or fewer where kernels are slow to compile. */
  forAll<Case>(runs: number, cases: fc.Arbitrary<Case>, check: (one: Case) => Promise<void>): Promise<void>;
}

export const everyEngine = [...testEngines, ...interpreterEngines, cramped];

export function onEveryEngine(define: (suite: Suite) => void, engines: readonly TestEngine[] = everyEngine) {
  onEngines(engines, (engine, name) => {
    define({
      engine,
      isBroad: /^(cpu|interpreter\/(gpu|cramped))/.test(name),
      forAll: (runs, cases, check) => {
        const numRuns = Math.ceil(SCALE * runs * (name.startsWith('cpu') ? 1 : compilesQuickly({ name }) ? 0.3 : 0.1));
        return fc.assert(fc.asyncProperty(cases, check), {
          numRuns,
          seed: SEED + name.length,
          unbiased: true,
          endOnFailure: true,
        });
      },
    });
  });
}

function forEachElement({ shape, elementCount }: MemoryDescriptor, visit: (coordinates: number[], at: number) => void) {
  const coordinates = shape.map(() => 0);
  for (let at = 0; at < elementCount; at++) {
    visit(coordinates, at);
    for (let axis = shape.length - 1; axis >= 0 && ++coordinates[axis] === shape[axis]; axis--) coordinates[axis] = 0;
  }
}

/** Integers have no NaN, so they get a value that results rarely have. */
const poisonOf = ({ dtype }: MemoryDescriptor) => roundTo(dtype, /^[su]/.test(dtype) ? 123 : Number.NaN);

/** Laid out by the descriptor's own `offsetOf`, so that no reorder kernel is trusted. */
export function upload(engine: Engine, descriptor: MemoryDescriptor, tensor?: Tensor) {
  const data = new Float64Array((8 * descriptor.byteLength) / bitsOf(descriptor.dtype)).fill(poisonOf(descriptor));
  if (tensor) {
    if (descriptor.blocks.length > 0) data.fill(0);
    forEachElement(descriptor, (coordinates, at) => {
      data[descriptor.offsetOf(coordinates)] = tensor.data[at];
    });
  }
  return Memory.create(engine, descriptor, encode(descriptor.dtype, data));
}

/** Also checks that gaps were left alone, and that the padding of blocks is zero. */
export async function download(memory: Memory): Promise<Tensor> {
  const { descriptor } = memory;
  const raw = Float64Array.from(decode(descriptor.dtype, await memory.read()));
  const data = new Float64Array(descriptor.elementCount);
  const filler = descriptor.blocks.length > 0 ? 0 : poisonOf(descriptor);
  forEachElement(descriptor, (coordinates, at) => {
    data[at] = raw[descriptor.offsetOf(coordinates)];
    raw[descriptor.offsetOf(coordinates)] = filler;
  });
  expect(raw.findIndex((value) => !Object.is(value, filler))).toBe(-1);
  return { shape: descriptor.shape, data };
}

export interface CheckOptions {
  readonly postOps?: readonly PostOp[];
  /** In place of random data. */
  readonly inputs?: Record<string, Tensor>;
}

export async function checkPrimitive(
  described: PrimitiveDescriptor,
  reference: (inputs: Record<string, Tensor>) => Reference | Record<string, Reference>,
  { postOps = [], inputs: given }: CheckOptions = {},
) {
  using primitive = await described.compile();
  const inputs: Record<string, Tensor> = {};
  const memories: Record<string, Memory> = {};
  for (const [seed, [name, descriptor]] of Object.entries(primitive.descriptors).entries()) {
    const isRead = !primitive.outputs.includes(name) || (name === 'dst' && postOps.some(({ kind }) => kind === 'sum'));
    if (isRead) inputs[name] = given?.[name] ?? randomTensor(descriptor.shape, { seed, min: -2, max: 2 });
    memories[name] = upload(primitive.engine, descriptor, inputs[name]);
  }
  await primitive.execute(memories);
  const results = await Promise.all(primitive.outputs.map((name) => download(memories[name])));
  for (const memory of Object.values(memories)) memory.dispose();
  const chain = postOps.map((postOp, at) => {
    const tensor = inputs[`postOp${at}`];
    return { ...postOp, dst: inputs.dst, src1: tensor, weights: tensor };
  });
  const expected = reference(inputs);
  const all = ('at' in expected ? { [primitive.outputs[0]]: expected } : expected) as Record<string, Reference>;
  for (const [at, name] of primitive.outputs.entries()) {
    expect(compare(results[at], withPostOps(all[name], at === 0 ? chain : [])).mismatches, name).toEqual([]);
  }
}

/** A reference takes the options of its primitive, with the sources' tensors in place of their descriptors. */
export function checkAgainst<Options extends object>(
  engine: Engine,
  describePrimitive: (engine: Engine, options: Options) => unknown,
  reference: (options: never) => Reference | Record<string, Reference>,
  options: Options & Pick<CheckOptions, 'postOps'>,
  inputs?: Record<string, Tensor>,
) {
  const described = describePrimitive(engine, options) as PrimitiveDescriptor;
  return checkPrimitive(described, (given) => reference({ ...options, ...given } as never), { ...options, inputs });
}
