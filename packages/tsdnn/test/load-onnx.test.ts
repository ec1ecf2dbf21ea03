// Who owns the engine of a model.
import { openCpuEngine } from '@tsdnn/cpu';
import { expect, test, vi } from 'vitest';
import { DisposedError, InvalidArgumentError, InvalidModelError, loadOnnx, openEngine } from '../src/index.js';
import { reluModel } from './fixtures.js';

vi.mock('@tsdnn/cpu', { spy: true });
vi.mock('@tsdnn/webgpu', () => ({
  listWebGpuDevices: () => [],
  openWebGpuEngine: () => Promise.reject(new UnavailableError('no WebGPU')),
}));
vi.mock('@tsdnn/cuda', () => ({ listCudaDevices: () => [], openCudaEngine: undefined }));
vi.mock('@tsdnn/ocl', () => ({ listOclDevices: () => [], openOclEngine: undefined }));

const MODEL = reluModel(['length']);
const INPUTS = { x: { shape: [3], data: Float32Array.of(-1, 0.5, 2) } };
const OUTPUTS = { y: { shape: [3], dtype: 'f32', data: Float32Array.of(0, 0.5, 2) } };

test('an engine that the caller gave outlives the model', async () => {
  await using engine = await openEngine('cpu');
  const model = await loadOnnx(MODEL, { engine });
  expect(await model.run(INPUTS)).toEqual(OUTPUTS);
  model.dispose();
  expect(engine.disposed).toBe(false);
});

test.each(['dispose', Symbol.dispose, Symbol.asyncDispose])("a model's own engine ends with its %s", async (method) => {
  const model = await loadOnnx(MODEL);
  await expect(model.run({})).rejects.toThrow(InvalidArgumentError);
  expect(await model.run(INPUTS)).toEqual(OUTPUTS);
  await model[method]();
  expect(model.engine.disposed).toBe(true);
  await expect(model.run(INPUTS)).rejects.toThrow(DisposedError);
});

test('calls under way finish first, however often the model is disposed', async () => {
  const model = await loadOnnx(MODEL);
  const calls = Promise.all([model.kernels(INPUTS), model.run(INPUTS)]);
  for (let count = 0; count < 3; count++) model.dispose();
  expect(await calls).toEqual([[expect.anything()], OUTPUTS]);
  expect(model.engine.disposed).toBe(true);
});

test('a model that does not load leaves no engine open', async () => {
  vi.mocked(openCpuEngine).mockClear();
  await expect(loadOnnx(Uint8Array.of(1, 2, 3))).rejects.toThrow(InvalidModelError);
  expect((await vi.mocked(openCpuEngine).mock.results[0].value).disposed).toBe(true);
});

test.each([null, { engine: 'cpu' }, { engine: null }, { threads: 2 }])(
  'the options %j are refused',
  async (options) => {
    await expect(loadOnnx(MODEL, options)).rejects.toThrow(InvalidArgumentError);
  },
);
