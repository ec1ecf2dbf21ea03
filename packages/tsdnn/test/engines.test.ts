// Choosing engines by name, on machines whose OpenCL devices are made up.
import { listCpuDevices, openCpuEngine } from '@tsdnn/cpu';
import { listCudaDevices, openCudaEngine } from '@tsdnn/cuda';
import { listOclDevices, openOclEngine } from '@tsdnn/ocl';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { DeviceError, InvalidArgumentError, listDevices, openEngine, UnavailableError } from '../src/index.js';
import { tsdnn } from './fixtures.js';

vi.mock('@tsdnn/cpu', { spy: true });
vi.mock('@tsdnn/webgpu', () => ({
  listWebGpuDevices: () => [],
  openWebGpuEngine: () => Promise.reject(new UnavailableError('no WebGPU')),
}));
vi.mock('@tsdnn/ze', () => ({
  listZeDevices: () => [],
  openZeEngine: () => Promise.reject(new UnavailableError('no Level Zero')),
}));
vi.mock('@tsdnn/cuda');
vi.mock('@tsdnn/ocl');

function installOclDevices(...kinds: ('cpu' | 'gpu' | 'other')[]) {
  const devices = kinds.map((kind, index) => ({
    engine: `ocl:${index}`,
    id: `id${index}`,
    kind,
    name: `Device ${index}`,
    vendor: 'Vendor',
    driver: 'Driver 1.0',
    memoryBytes: 2 ** 31,
  }));
  vi.mocked(listOclDevices).mockReturnValue(devices);
  vi.mocked(openOclEngine).mockImplementation(async ({ index }) => {
    if (!devices[index]) throw new UnavailableError('no driver');
    return { device: devices[index], dispose() {} };
  });
}

async function opened(...args: Parameters<typeof openEngine>) {
  const engine = await openEngine(...args);
  engine.dispose();
  return engine.device.engine;
}

beforeEach(() => {
  installOclDevices();
  vi.mocked(listCudaDevices).mockReturnValue([]);
  vi.mocked(openCudaEngine).mockRejectedValue(new UnavailableError('no CUDA'));
});
afterEach(() => vi.resetAllMocks());

test('takes tune on any engine, as a boolean', async () => {
  await using engine = await openEngine('cpu', { tune: true });
  expect(engine.name).toBe('cpu');
  await expect(openEngine('cpu', { tune: 'yes' as never })).rejects.toThrow('tune: expected true or false');
});

describe('auto', () => {
  test('takes a real GPU, and ignores the options of the CPU there', async () => {
    installOclDevices('gpu', 'gpu', 'cpu');
    expect(await opened()).toBe('ocl:0');
    expect(await opened('auto:1', { threads: 2, maxIsa: 'avx2' })).toBe('ocl:1');
    expect(openOclEngine).toHaveBeenLastCalledWith({ index: 1 });
    await expect(openEngine('auto:2')).rejects.toThrow('no device auto:2; found auto:0 (ocl:0), auto:1 (ocl:1)');
  });

  test('prefers cuda to ocl, and counts a GPU that both reach once', async () => {
    installOclDevices('gpu', 'gpu');
    const device = { ...listOclDevices()[0], engine: 'cuda:0' };
    vi.mocked(listCudaDevices).mockReturnValue([device]);
    expect(await opened()).toBe('ocl:0');
    vi.mocked(openCudaEngine).mockResolvedValue({ device, dispose() {} });
    expect([await opened(), await opened('auto:1')]).toEqual(['cuda:0', 'ocl:1']);
  });

  test('takes the CPU before a software driver', async () => {
    installOclDevices('other', 'cpu');
    await using engine = await openEngine('auto', { threads: 3, maxIsa: 'avx2' });
    expect(engine.capabilities).toMatchObject({ codeFormat: 'x64', computeUnits: 3, vectorBytes: 32 });
    expect(await opened('auto:0')).toBe('cpu:0');
    await expect(openEngine('auto:1')).rejects.toThrow(UnavailableError);
  });

  test('takes WebAssembly where the addon cannot serve', async () => {
    installOclDevices('cpu');
    vi.mocked(listCpuDevices).mockReturnValue([]);
    vi.mocked(openCpuEngine).mockRejectedValue(new UnavailableError('no addon'));
    await using engine = await openEngine('auto', { threads: 3, maxIsa: 'avx2' });
    expect(engine.capabilities).toMatchObject({ codeFormat: 'wasm', computeUnits: 3 });
    expect(await opened('auto:0')).toBe('wasm:0');
  });

  test('passes over a GPU that does not open, unless an index chose it', async () => {
    installOclDevices('gpu');
    vi.mocked(openOclEngine).mockRejectedValue(new DeviceError('busy'));
    expect(await opened()).toBe('cpu:0');
    await expect(openEngine('auto:0')).rejects.toThrow(DeviceError);
  });
});

describe('a named engine', () => {
  test('opens that device, even a software one', async () => {
    installOclDevices('gpu', 'cpu');
    const names = (await listDevices()).map(({ engine }) => engine);
    expect(names).toEqual(['cpu:0', 'wasm:0', 'ocl:0', 'ocl:1', 'sycl:ocl:0', 'sycl:ocl:1']);
    for (const name of names) expect(await opened(name)).toBe(name);
    expect(await opened('cpu')).toBe('cpu:0');
  });

  test.each(['ocl', 'cpu:1', 'wasm:1', 'ze:1', 'cuda:99', 'webgpu', 'sycl', 'sycl:ocl:0'])(
    '%s never falls back',
    async (name) => {
      await expect(openEngine(name)).rejects.toThrow(UnavailableError);
    },
  );

  test.each([
    '',
    'gpu',
    'CPU',
    'cpu:',
    'cpu:-1',
    'cpu:1e3',
    'cpu:ocl',
    'sycl:cpu',
    'constructor',
    null,
    { threads: 2 },
  ])('%j is not a name', async (name) => {
    await expect(openEngine(name)).rejects.toThrow(/^engine: expected one of auto, cpu, wasm, /);
  });
});

test.each([{ threads: 0 }, { threads: '2' }, { maxIsa: 'sse' }, { thread: 2 }, { index: 1 }, null])(
  'the options %j are refused whatever the engine',
  async (options) => {
    installOclDevices('gpu');
    for (const name of ['auto', 'cpu', 'ocl'])
      await expect(openEngine(name, options)).rejects.toThrow(InvalidArgumentError);
  },
);

describe('tsdnn devices', () => {
  test('prints a table, or JSON', async () => {
    installOclDevices('gpu');
    const { status, output } = await tsdnn('devices');
    expect(status).toBe(0);
    expect(output).toMatch(
      /^ENGINE +KIND.*\ncpu:0 +cpu .*\nwasm:0 +cpu .*\nocl:0 +gpu +Device 0 +2\.0 GiB +Driver 1\.0\nsycl:ocl:0 +gpu .*\n\nNot available: cuda/,
    );
    expect(JSON.parse((await tsdnn('devices', '--json')).output)).toEqual(await listDevices());
  });

  test('says why an engine has no device, but not inside JSON', async () => {
    expect((await tsdnn('devices')).output).toContain('Not available: ocl, because no driver');
    expect(JSON.parse((await tsdnn('devices', '--json')).output)).toHaveLength(2);
  });
});
