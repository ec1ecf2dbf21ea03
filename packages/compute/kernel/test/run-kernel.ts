// Runs one kernel on host arrays.
import type { Engine, TypedArray } from '@tsdnn/core';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { onEngines } from '../../../../tools/test/suites.js';
import { emit, type KernelFunction } from '../src/index.js';

export interface RunOptions {
  readonly scalars?: readonly number[];
  readonly groups?: readonly number[];
  /** In bytes, for each buffer. */
  readonly offsets?: readonly number[];
}

/** Changes `arrays` in place. An array that is given twice is one storage. */
export async function runKernel(
  engine: Engine,
  kernel: KernelFunction,
  arrays: readonly TypedArray[],
  { scalars = [], groups = [1], offsets = [] }: RunOptions = {},
): Promise<void> {
  using loaded = (await engine.load(emit(kernel, engine.capabilities)))[0];
  const storages = new Map(arrays.map((array) => [array, engine.allocate(array.byteLength)]));
  for (const [array, storage] of storages) engine.stream.write({ storage }, array);
  const buffers = arrays.map((array, at) => ({ storage: storages.get(array), offset: offsets[at] }));
  using plan = engine.record({ launches: [{ kernel: loaded, buffers, scalars, groups }] });
  await engine.stream.run(plan, { buffers: [] });
  for (const [array, storage] of storages) {
    bytesOf(array).set(new Uint8Array(await engine.stream.read({ storage }, array.byteLength)));
    storage.dispose();
  }
}

/** Fills `array` with bytes that no test expects as a result. */
export function poisoned<Data extends TypedArray>(array: Data): Data {
  bytesOf(array).fill(0xa5);
  return array;
}

/** The lanes that a vector may have. */
export function vectorLanes({ capabilities }: Engine): number[] {
  if (capabilities.schedule === 'vector') return [capabilities.vectorBytes / 4];
  return capabilities.features.includes('wide-vectors') ? [2, 4, 8, 16] : [2, 4];
}

/** Declares `suite` for the interpreters and the real engines. Its tests get the open engine from `engine()`. */
export function describeOnEngines(
  suite: (engine: () => Engine) => void,
  engines = [...interpreterEngines, ...testEngines],
) {
  onEngines(engines, suite);
}

function bytesOf(array: TypedArray): Uint8Array {
  return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}
