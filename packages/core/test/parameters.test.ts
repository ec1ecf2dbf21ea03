// What a backend gets of kernels with ordinary parameters, and of defines.
import { expect, it, vi } from 'vitest';
import { type Backend, createEngine, type Defines, type KernelParameter, ordinarySignature } from '../src/index.js';
import { ArrayBackend } from './array-backend.js';

async function load(parameters: KernelParameter[], defines?: Defines) {
  const backend = new ArrayBackend() as unknown as Backend;
  Object.assign(backend.capabilities, { codeFormat: 'opencl-c', maxGroupSize: 256, localMemoryBytes: 100 });
  const [loads, records] = [vi.spyOn(backend, 'load'), vi.spyOn(backend, 'record')];
  const engine = createEngine(backend);
  const kernels = [ordinarySignature('work', parameters)];
  const [kernel] = await engine.load({ format: 'opencl-c', source: 'BODY', defines, kernels });
  const launch = (range: number[], values: unknown[]) => {
    engine.stream.parallelFor(kernel, range, values as never);
    return records.mock.lastCall?.[0].launches[0];
  };
  return { code: loads.mock.lastCall?.[0], launch };
}

it.each<[KernelParameter, unknown, number[]]>([
  ['s8', -1, [0xff]],
  ['u16', 65_535, [0xffff]],
  ['s64', -2, [0xffff_fffe, 0xffff_ffff]],
  ['u64', 2n ** 64n - 1n, [0xffff_ffff, 0xffff_ffff]],
  ['f32', -1.5, [0xbfc0_0000]],
  ['f64', 1, [0, 0x3ff0_0000]],
  ['local', 100, [100]],
  [{ byteLength: 5 }, Uint8Array.of(9, 1, 2, 3, 4, 5).subarray(1), [0x0403_0201, 5]],
])('packs a value of %j', async (parameter, value, words) => {
  expect((await load([parameter])).launch([1], [value])?.scalars).toEqual(words);
});

it.each<[KernelParameter, unknown]>([
  ['s8', 128],
  ['u32', -1],
  ['s32', 0.5],
  ['u64', 2n ** 64n],
  ['f32', '1'],
  ['f32', Float64Array.of(1)],
  ['local', 101],
  [{ byteLength: 8 }, 1],
])('refuses for %j the value %s', async (parameter, value) => {
  const { launch } = await load([parameter]);
  expect(() => launch([1], [value])).toThrow('kernelArguments[0]: expected');
});

it('chooses groups that divide the range', async () => {
  const { launch } = await load([]);
  expect(launch([640, 3], [])).toMatchObject({ groups: [10, 3, 1], groupSize: [64, 1, 1] });
  expect(launch([100], [])).toMatchObject({ groups: [2, 1, 1], groupSize: [50, 1, 1] });
  expect(() => launch({ global: [100], local: [8] } as never, [])).toThrow('range[0]: expected up to');
});

it('puts defines before the source, without moving its lines', async () => {
  const { code } = await load([], { TYPE: 'unsigned int', COUNT: 3 });
  expect(code).toMatchObject({ source: '#define TYPE unsigned int\n#define COUNT 3\n#line 1\nBODY' });
});

it.each<Defines>([{ 'A B': 1 }, { A: '1\n2' }, { A: '1 \\' }, { A: '/* open' }, { A: Number.NaN }])(
  'refuses the defines %j',
  (defines) => expect(load([], defines)).rejects.toThrow(/^code\.defines.*: expected/),
);
