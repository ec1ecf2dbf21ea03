// Plans that one load leaves on disk for the next.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Graph } from '@tsdnn/graph';
import { ProgramBuilder } from '@tsdnn/primitives/lowering';
import { TensorProto_DataLocation } from 'onnx-buf';
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { compilesQuickly, testEngines } from '../../../../tools/test/engines.js';
import { type LoadOnnxOptions, loadOnnx } from '../src/index.js';
import { floats, longs, modelBytes, nodeProto, PADDING, tensorProto, valueInfo } from './support.js';

const root = mkdtempSync(join(tmpdir(), 'tsdnn-plans-'));
let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(root, 'cache-'));
  vi.stubEnv('TSDNN_CACHE_DIR', folder);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});
afterAll(() => rmSync(root, { recursive: true }));

/** It has packed, folded and looked-up constants, and with `isStaged` a shape that depends on data. */
async function save(isStaged = false, path = join(mkdtempSync(join(root, 'model-')), 'model.onnx')): Promise<string> {
  const node = [
    nodeProto('Tanh', ['table'], ['folded']),
    nodeProto('Gather', ['folded', 'ids'], ['rows']),
    nodeProto('MatMul', ['rows', 'w'], ['product']),
    nodeProto('Mul', ['product', 'scale'], ['y']),
    ...(isStaged ? [nodeProto('NonZero', ['ids'], ['places']), nodeProto('Gather', ['y', 'places'], ['z'])] : []),
  ];
  const initializer = Object.entries({ table: floats([9, 100]), w: floats([100, 90]), scale: floats([]) });
  const input = [valueInfo('ids', longs([]), ['length'])];
  const output = [{ name: isStaged ? 'z' : 'y' }];
  writeFileSync(
    path,
    modelBytes({ input, node, output, initializer: initializer.map((pair) => tensorProto(...pair)) }),
  );
  // The plans of a file that is being written are not kept.
  await setTimeout(50);
  return path;
}

/** Two products of one source, which are joined. One's weights are in the model, and the other's and a factor beside it. */
async function saveWithExternalData(
  place = mkdtempSync(join(root, 'model-')),
  model: 'small' | 'large' | 'none' = 'small',
): Promise<string> {
  const outside = [tensorProto('b', floats([100, 96])), tensorProto('scale', floats([]))];
  writeFileSync(join(place, 'data'), Buffer.concat(outside.map(({ rawData }) => rawData)));
  const initializer = outside.map(({ rawData: _, ...header }, at) => ({
    ...header,
    dataLocation: TensorProto_DataLocation.EXTERNAL,
    externalData: [
      { key: 'location', value: 'data' },
      { key: 'offset', value: String(at * outside[0].rawData.length) },
    ],
  }));
  const node = [
    nodeProto('MatMul', ['x', 'a'], ['p']),
    nodeProto('MatMul', ['x', 'b'], ['q']),
    nodeProto('Transpose', ['q'], ['t']),
    nodeProto('MatMul', ['p', 't'], ['product']),
    nodeProto('Mul', ['product', 'scale'], ['y']),
  ];
  const graph = { input: [valueInfo('x', floats([]), ['rows', 100])], node, output: [{ name: 'y' }] };
  const padding = model === 'large' ? [PADDING] : [];
  const bytes = modelBytes({
    ...graph,
    initializer: [...padding, tensorProto('a', floats([100, 96])), ...initializer],
  });
  if (model !== 'none') writeFileSync(join(place, 'model.onnx'), bytes);
  await setTimeout(50);
  return join(place, 'model.onnx');
}

describe.each(testEngines.filter(compilesQuickly))('on $name', ({ open }) => {
  /** With a new engine, as another process would have. */
  async function load(path: string, ids = [3, 0, 8], options: Partial<LoadOnnxOptions> = {}) {
    await using engine = await open();
    const compile = vi.spyOn(ProgramBuilder.prototype, 'compile').mockClear();
    using model = await loadOnnx(path, { engine, ...options });
    const inputs = { ids: longs(ids) };
    const results = { outputs: await model.run(inputs), kernels: await model.kernels(inputs) };
    return { results, hasCompiled: compile.mock.calls.length > 0 };
  }

  it.each([false, true])('compiles nothing the second time, and gives the same bits (staged: %s)', async (isStaged) => {
    const path = await save(isStaged);
    const first = await load(path);
    expect(first.hasCompiled).toBe(true);
    expect(await load(path)).toEqual({ results: first.results, hasCompiled: false });
    await expect(load(path, [3, 9, 8])).rejects.toThrow('an index in the data is outside its tensor');
  });

  it('serves a whole class of sizes', async () => {
    const path = await save();
    await load(path, [1, 2, 3], { varyingSizes: true });
    const restored = await load(path, [4, 5, 6, 7], { varyingSizes: true });
    vi.stubEnv('TSDNN_CACHE_DIR', 'off');
    expect(restored).toEqual({ ...(await load(path, [4, 5, 6, 7], { varyingSizes: true })), hasCompiled: false });
  });

  it.each(['small', 'large'] as const)(
    'runs a %s file without its graph, and builds that after it is gone',
    async (size) => {
      const path = await saveWithExternalData(undefined, size);
      const [known, fresh] = [{ x: floats([2, 100]) }, { x: floats([3, 100]) }];
      await using engine = await open();
      using first = await loadOnnx(path, { engine });
      const expected = await first.run(known);
      const op = vi.spyOn(Graph.prototype, 'op');
      const allocate = vi.spyOn(engine, 'allocate');
      using second = await loadOnnx(path, { engine });
      rmSync(dirname(path), { recursive: true });
      expect([second.inputs, second.outputs]).toEqual([first.inputs, first.outputs]);
      expect(await second.run(known)).toEqual(expected);
      expect(op).not.toHaveBeenCalled();
      allocate.mockClear();
      const outputs = await second.run(fresh);
      expect(op).toHaveBeenCalled();
      // Both plans read the same packed weights.
      expect(Math.max(...allocate.mock.calls.map(([byteLength]) => byteLength))).toBeLessThan(100 * 96 * 4);
      expect(outputs).toEqual(await first.run(fresh));
    },
  );

  it('gives new sizes the same bits after a start without its graph', async () => {
    const path = await saveWithExternalData();
    // Enough rows for products in pairs, which depend on what was found out about the weights.
    const [known, fresh] = [{ x: floats([2, 100]) }, { x: floats([400, 100]) }];
    await using engine = await open();
    using first = await loadOnnx(path, { engine });
    await first.run(known);
    using second = await loadOnnx(path, { engine });
    const { y } = await second.run(fresh);
    vi.stubEnv('TSDNN_CACHE_DIR', 'off');
    using uncached = await loadOnnx(path, { engine });
    const { data } = (await uncached.run(fresh)).y;
    expect(y.data.findIndex((value, at) => value !== data[at])).toBe(-1);
  });

  it('sees new external data under the same model', async () => {
    const path = await saveWithExternalData();
    const inputs = { x: floats([2, 100]) };
    await using engine = await open();
    const run = async () => {
      using model = await loadOnnx(path, { engine });
      return await model.run(inputs);
    };
    const before = await run();
    await saveWithExternalData(dirname(path), 'none');
    const after = await run();
    expect(after).not.toEqual(before);
    vi.stubEnv('TSDNN_CACHE_DIR', 'off');
    expect(after).toEqual(await run());
  });

  it('compiles again for other sizes, options or contents, and for a damaged entry', async () => {
    const path = await save();
    const { results } = await load(path);
    expect((await load(path, [1, 2])).hasCompiled).toBe(true);
    expect((await load(path, undefined, { fuse: false })).hasCompiled).toBe(true);
    for (const name of readdirSync(folder)) {
      const bytes = readFileSync(join(folder, name));
      bytes[bytes.length >> 1] ^= 1;
      writeFileSync(join(folder, name), bytes);
    }
    expect(await load(path)).toEqual({ results, hasCompiled: true });
    const changed = await load(await save(false, path));
    expect(changed.hasCompiled).toBe(true);
    expect(changed.results.outputs).not.toEqual(results.outputs);
  });
});
