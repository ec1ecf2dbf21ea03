// Sources, external data, and files that are damaged or are no models at all.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { TsdnnError } from '@tsdnn/core';
import { createRandom, evaluate, matmul, relativeL2 } from '@tsdnn/reference';
import { TensorProto_DataLocation, TensorProto_DataType } from 'onnx-buf';
import { afterAll, describe, expect, it } from 'vitest';
import { interpreterEngines } from '../../../../tools/test/engines.js';
import { type ExternalData, type LoadProgress, loadOnnx, type ModelSource } from '../src/index.js';
import { floats, type GraphFields, longs, modelBytes, nodeProto, PADDING, tensorProto, valueInfo } from './support.js';

const engine = await interpreterEngines[0].open();
const root = mkdtempSync(join(tmpdir(), 'tsdnn-onnx-'));
afterAll(() => {
  engine.dispose();
  rmSync(root, { recursive: true });
});

const [x, weights] = [floats([2, 3]), floats([3, 4])];
const stored = tensorProto('w', weights);
const GRAPH = {
  input: [valueInfo('x', x, ['?', 3])],
  initializer: [stored],
  node: [nodeProto('MatMul', ['x', 'w'], ['y'])],
  output: [valueInfo('y', x, ['rows', 4])],
};
const changed = (fields: GraphFields) => modelBytes({ ...GRAPH, ...fields } as GraphFields);

/** The weights start at an odd offset. */
const DATA = Uint8Array.of(9, ...stored.rawData);
const POINTER = 'version https://git-lfs.github.com/spec/v1\r\n';

function external(location: string, offset = '1'): Uint8Array {
  const externalData = Object.entries({ location, offset }).map(([key, value]) => ({ key, value }));
  return changed({
    initializer: [{ ...stored, rawData: undefined, externalData, dataLocation: TensorProto_DataLocation.EXTERNAL }],
  });
}

/** Writes the files to a new folder, and gives the path of the first. */
function save(files: Record<string, Uint8Array | string>): string {
  const folder = mkdtempSync(join(root, 'model-'));
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  return join(folder, Object.keys(files)[0]);
}

async function expectToWork(source: ModelSource, externalData?: ExternalData) {
  using model = await loadOnnx(source, { engine, externalData });
  const { y } = await model.run({ x });
  expect(relativeL2(y.data as Float32Array, evaluate(matmul({ src: x, weights })).data)).toBeLessThan(1e-6);
}

async function failureOf(source: ModelSource): Promise<string> {
  const error = await loadOnnx(source, { engine }).catch((reason) => reason);
  expect(error).toBeInstanceOf(TsdnnError);
  return `${error.code} ${error.message}`;
}

it('describes its inputs and outputs', async () => {
  using model = await loadOnnx(changed({ input: [...GRAPH.input, valueInfo('w', weights)] }), { engine });
  expect(model.inputs).toEqual([{ name: 'x', dtype: 'f32', shape: ['x[0]', 3] }]);
  expect(model.outputs).toEqual([{ name: 'y', dtype: 'f32', shape: ['rows', 4] }]);
});

it('loads paths, file URLs and bytes, which the caller may then change', async () => {
  const path = save({ 'a model.onnx': external('./weights'), weights: DATA });
  for (const source of [path, pathToFileURL(path), pathToFileURL(path).href]) await expectToWork(source);
  await expectToWork(new Uint8Array(modelBytes(GRAPH)).buffer);
  await expectToWork(external('weights'), { weights: DATA });
  await expectToWork(external('weights'), new Map([['weights', DATA]]));
  await expectToWork(changed({ initializer: [{ ...stored, rawData: undefined, floatData: [...weights.data] }] }));
  const bytes = Buffer.from(modelBytes(GRAPH));
  const working = expectToWork(bytes);
  bytes.fill(0);
  await working;
});

describe.each(['beside the model', 'as raw data', 'as floats'])('large weights %s', (place) => {
  const large = floats([3, 11_000]);
  const { rawData, ...header } = tensorProto('w', large);
  const isExternal = place === 'beside the model';
  const tensor = isExternal
    ? {
        ...header,
        externalData: [{ key: 'location', value: 'w.bin' }],
        dataLocation: TensorProto_DataLocation.EXTERNAL,
      }
    : { ...header, ...(place === 'as floats' ? { floatData: [...large.data] } : { rawData }) };
  const initializer = isExternal ? [tensor] : [PADDING, tensor];
  const saveLarge = () => save({ 'model.onnx': changed({ initializer, output: [{ name: 'y' }] }), 'w.bin': rawData });
  const expected = evaluate(matmul({ src: x, weights: large })).data;

  it('serve a first run after their files are removed, and after the model is disposed', async () => {
    const path = saveLarge();
    const model = await loadOnnx(path, { engine });
    rmSync(join(path, '..'), { recursive: true });
    const running = model.run({ x });
    model.dispose();
    expect(relativeL2((await running).y.data as Float32Array, expected)).toBeLessThan(1e-6);
  });

  it('are refused if their file is written before they are read', async () => {
    const path = saveLarge();
    const written = isExternal ? join(path, '../w.bin') : path;
    utimesSync(written, 0, 0);
    using model = await loadOnnx(path, { engine });
    writeFileSync(written, readFileSync(written).reverse());
    const subject = isExternal ? 'the external data "w.bin" of "model.onnx"' : '"model.onnx"';
    await expect(model.run({ x })).rejects.toThrow(`cannot read ${subject}: it changed after it was opened`);
  });
});

it('narrows large doubles in a file that stays on the disk', async () => {
  const large = floats([3, 6000]);
  const rawData = new Uint8Array(Float64Array.from(large.data).buffer);
  const initializer = [PADDING, { ...tensorProto('w', large), dataType: TensorProto_DataType.DOUBLE, rawData }];
  const path = save({ 'model.onnx': changed({ initializer, output: [{ name: 'y' }] }) });
  using model = await loadOnnx(path, { engine, narrowDoubles: true });
  const { y } = await model.run({ x });
  expect(relativeL2(y.data as Float32Array, evaluate(matmul({ src: x, weights: large })).data)).toBeLessThan(1e-6);
});

it('loads from a server', async () => {
  const files: Record<string, Uint8Array> = { '/models/a.onnx': external('w #1'), '/models/w%20%231': DATA };
  const server = createServer(({ url = '' }, response) => response.writeHead(url in files ? 200 : 404).end(files[url]));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const folder = `http://127.0.0.1:${(server.address() as AddressInfo).port}/models`;
  try {
    await expectToWork(`${folder}/a.onnx`);
    expect(await failureOf(new URL(`${folder}/b.onnx`))).toContain('the server answered 404');
  } finally {
    server.close();
    server.closeAllConnections();
  }
});

it('reports its progress, and stops on a signal', async () => {
  const path = save({ 'model.onnx': external('w.bin'), 'w.bin': DATA });
  const steps: string[] = [];
  const onProgress = ({ stage, done, total }: LoadProgress) => steps.push(`${stage} ${done / Number(total)}`);
  (await loadOnnx(path, { engine, onProgress })).dispose();
  expect(steps).toEqual(['model 0', 'model 1', 'weights 1', 'compile 0', 'compile 1']);
  for (const last of ['model', 'weights', 'compile']) {
    const controller = new AbortController();
    const stop = ({ stage, done }: LoadProgress) => stage === last && done > 0 && controller.abort('enough');
    await expect(loadOnnx(path, { engine, signal: controller.signal, onProgress: stop })).rejects.toBe('enough');
  }
  using model = await loadOnnx(path, { engine });
  const controller = new AbortController();
  const running = model.run({ x }, { signal: controller.signal });
  controller.abort('enough');
  await expect(running).rejects.toBe('enough');
});

it("follows a cache's links, but none out of the model's folder", async () => {
  const blob = save({ model: external('weights'), data: DATA });
  const snapshot = join(root, 'snapshot');
  mkdirSync(snapshot);
  symlinkSync(blob, join(snapshot, 'model.onnx'));
  symlinkSync(join(blob, '../data'), join(snapshot, 'weights'));
  await expectToWork(join(snapshot, 'model.onnx'));

  const elsewhere = save({ 'model.onnx': external('weights') });
  symlinkSync(join(blob, '../data'), join(elsewhere, '../weights'));
  expect(await failureOf(elsewhere)).toContain("a link that leads out of the model's folder");
});

it.each<[string, () => ModelSource]>([
  ['invalid-argument source: expected a path, a URL or bytes, got 7', () => 7 as never],
  ['there is no such file', () => join(root, 'missing.onnx')],
  ['it is not a regular file', () => root],
  ['invalid-model "m.onnx" is not an ONNX model: it is empty', () => save({ 'm.onnx': '' })],
  ['it is a Git LFS pointer', () => save({ 'm.onnx': `\uFEFF${POINTER}` })],
  ['it is a web page', () => save({ 'm.onnx': '\n<!DOCTYPE html><html>' })],
  ['invalid-model the model is truncated', () => modelBytes(GRAPH).subarray(0, 70)],
  ['unimplemented the model uses opset 6', () => modelBytes(GRAPH, 6)],
  ['"weights" of "m.onnx": there is no such file', () => save({ 'm.onnx': external('weights') })],
  ['pass the file in options.externalData', () => external('weights')],
  ['it is truncated: tensor "w" ends at byte 49 of 20', () => save({ m: external('w'), w: DATA.subarray(0, 20) })],
  ['"w" of "m": it is a Git LFS pointer', () => save({ m: external('w'), w: POINTER })],
  ['has the external offset "-1"', () => save({ m: external('w', '-1'), w: DATA })],
  ["inside the model's folder", () => save({ m: external('../weights') })],
  ["inside the model's folder", () => save({ m: external(save({ weights: DATA })) })],
  ['tensor "w" has 48 bytes, but 3x5 f32 takes 60', () => changed({ initializer: [{ ...stored, dims: [3n, 5n] }] })],
  ['over the limit of 2^48', () => changed({ initializer: [{ ...stored, dims: [2n ** 40n, 2n ** 40n] }] })],
  [
    'unimplemented tensor "w" has the type DOUBLE',
    () => changed({ initializer: [{ ...stored, dataType: TensorProto_DataType.DOUBLE }] }),
  ],
  ['MatMul #0 needs "v", which no input', () => changed({ node: [nodeProto('MatMul', ['x', 'v'], ['y'])] })],
  ['Relu #0 gives "x", which already exists', () => changed({ node: [nodeProto('Relu', ['x'], ['x'])] })],
  [
    'Relu #0: the attribute "slope" is not supported',
    () => changed({ node: [nodeProto('Relu', ['x'], ['y'], { slope: 1 })] }),
  ],
  [
    'expected the attribute axis to be INT, got STRING',
    () => changed({ node: [nodeProto('Softmax', ['x'], ['y'], { axis: '1' })] }),
  ],
  [
    'BatchNormalization #0: output 2 is not supported',
    () => changed({ node: [nodeProto('BatchNormalization', ['x', 'w', 'w', 'w', 'w'], ['z', 'y'])] }),
  ],
  [
    'invalid-model the model is malformed: MatMul #0: shapes: cannot multiply 3x4 by 3x4',
    () => changed({ node: [nodeProto('MatMul', ['w', 'w'], ['y'])] }),
  ],
  [
    'out-of-memory ConstantOfShape #0',
    () =>
      changed({
        initializer: [tensorProto('w', longs([2 ** 23, 2 ** 23]))],
        node: [nodeProto('ConstantOfShape', ['w'], ['y'])],
      }),
  ],
  [
    'not supported: "StringSplit" (2 nodes), "com.example.Relu" (1 node), "constructor" (1 node)',
    () => {
      const nodes = ['StringSplit', 'constructor', 'StringSplit', 'Relu'].map((op) => nodeProto(op, ['x'], ['y']));
      return changed({ node: [...nodes, { ...nodes[3], domain: 'com.example' }] });
    },
  ],
])('says: %s', async (message, source) => {
  expect(await failureOf(source())).toContain(message);
});

it('runs a damaged file or refuses it with a typed error', async () => {
  const image = floats([1, 2, 4, 4]);
  const original = modelBytes({
    input: [valueInfo('x', image)],
    initializer: [
      tensorProto('w', floats([2, 2, 1, 1])),
      tensorProto('s', longs([2, -1])),
      tensorProto('i', longs([1, 0])),
    ],
    node: [
      nodeProto('Conv', ['x', 'w'], ['a'], { pads: [1, 0, 1, 0], strides: [1, 2] }),
      nodeProto('MaxPool', ['a'], ['b'], { kernel_shape: [2, 2] }),
      nodeProto('Reshape', ['b', 's'], ['c']),
      nodeProto('Gather', ['c', 'i'], ['d'], { axis: 1 }),
      nodeProto('Softmax', ['d'], ['y'], { axis: 0 }),
    ],
    output: [{ name: 'y' }],
  });
  const random = createRandom(1);
  const outcomes = new Set<string>();
  for (let trial = 0; trial < 1500; trial++) {
    const bytes = original.with(Math.floor(random() * original.length), Math.floor(random() ** 4 * 256));
    try {
      using model = await loadOnnx(bytes, { engine });
      await model.run({ x: image });
      outcomes.add('ran');
    } catch (error) {
      if (!(error instanceof TsdnnError)) throw error;
      outcomes.add(error.code);
    }
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(['ran', 'invalid-model', 'unimplemented']));
});
