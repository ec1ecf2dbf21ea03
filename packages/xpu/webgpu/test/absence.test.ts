// Machines and pages without WebGPU, and wrong options.
import { afterEach, expect, it, vi } from 'vitest';

async function expectUnavailable(message: string) {
  vi.resetModules();
  const { listWebGpuDevices, openWebGpuEngine } = await import('../src/index.js');
  expect(await listWebGpuDevices()).toEqual([]);
  await expect(openWebGpuEngine()).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining(message),
  });
}

afterEach(() => {
  vi.unstubAllGlobals();
  vi.doUnmock('webgpu');
});

it('says how to get the package that Node needs', async () => {
  vi.doMock('webgpu', () => ({
    get create() {
      throw Object.assign(new Error('Cannot find package'), { code: 'ERR_MODULE_NOT_FOUND' });
    },
  }));
  await expectUnavailable('is not installed: run `npm install webgpu`');
});

it('says that a browser has no adapter', async () => {
  vi.stubGlobal('navigator', { gpu: { requestAdapter: async () => null } });
  await expectUnavailable('WebGPU found no adapter');
});

it.each([
  ['options', { gpu: 0 }],
  ['index', { index: -1 }],
  ['index', { index: 0, device: {} }],
  ['device', { device: null }],
])('names a wrong %s in %j', async (argument, options) => {
  const { openWebGpuEngine } = await import('../src/index.js');
  await expect(openWebGpuEngine(options)).rejects.toMatchObject({ code: 'invalid-argument', argument });
});
