// Single launches, and kernels from binaries, blobs and OpenCL C.
import { BuildError, InvalidArgumentError, type Kernel, ordinarySignature, UnimplementedError } from '@tsdnn/core';
import { loadKernels, saveKernels } from '@tsdnn/kernel';
import { describe, expect, it } from 'vitest';
import { applySteps, kernelCode, TILE } from './kernels.js';
import { POISON, type Rig, type Subject, scatteredIntegers } from './subject.js';

const SOURCE = `
  typedef struct { int first, second, third; } Triple;
  kernel void mix_values(char small, global int* output, float real, Triple triple, ulong wide) {
    size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    output[at] = at * FACTOR + small + (int)(real * 4) + triple.third + (int)(wide >> 60);
  }
  kernel void mirror(global int* values, local int* tile) {
    tile[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = tile[MIRROR];
  }`;
const DEFINES = { FACTOR: 1000, MIRROR: 'get_local_size(0) - 1 - get_local_id(0)' };
const SIGNATURES = [
  ordinarySignature('mix_values', ['s8', 'write', 'f32', { byteLength: 12 }, 'u64']),
  ordinarySignature('mirror', ['write', 'local']),
];

async function expectStep(rig: Rig, kernel: Kernel): Promise<void> {
  const values = scatteredIntegers(7);
  const [input, output] = [await rig.upload(values), await rig.poisoned(7)];
  rig.engine.stream.parallelFor(kernel, [7], [output, input, 2, -9]);
  expect(await rig.download(output)).toEqual(values.map((value) => applySteps(value, 2, -9)));
}

export function describeModules(subject: Subject): void {
  describe('kernels', () => {
    it('run over a range of threads, after what they wait for', async () => {
      const { rig } = subject;
      const counts = await rig.poisoned(24);
      using stream = rig.engine.createStream({ order: 'out-of-order' });
      const cleared = stream.fill(counts, 0, 96, [rig.occupy()]);
      await stream.parallelFor(rig.kernels.visit, [4, 3, 2], [counts, 4, 3], [cleared]);
      expect(await rig.download(counts)).toEqual(Array.from({ length: 24 }, (_, at) => at + 1));
    });

    it('run in groups of their own size', async () => {
      const { rig } = subject;
      const values = scatteredIntegers(TILE);
      const [input, output] = [await rig.upload(values), await rig.poisoned(TILE)];
      rig.engine.stream.parallelFor(rig.kernels.reverse, rig.kernels.reverse.signature.groupSize, [output, input]);
      expect(await rig.download(output)).toEqual(values.reverse());
    });

    it('come back from a binary and from a blob on another engine, unless they are IR', async () => {
      const { rig, other } = subject;
      const { step, echo } = other.kernels;
      if (!rig.engine.codeFormats.includes('binary')) return expect(step.binary()).rejects.toThrow(UnimplementedError);
      using kernel = (
        await rig.engine.load({ format: 'binary', bytes: await step.binary(), kernels: [step.signature] })
      )[0];
      await expectStep(rig, kernel);
      const blob = await saveKernels([echo, step]);
      const loaded = await loadKernels(rig.engine, blob);
      expect(loaded.map(({ name }) => name)).toEqual([echo.name, step.name]);
      await expectStep(rig, loaded[1]);
      for (const damaged of [blob.subarray(0, -1), blob.with(-1, ~blob[blob.length - 1]), new Uint8Array(0)]) {
        await expect(loadKernels(rig.engine, damaged)).rejects.toThrow(InvalidArgumentError);
      }
    });

    it('of one module outlive each other', async () => {
      const { rig } = subject;
      const code = kernelCode('step', rig.engine.capabilities);
      const twice = code.format === 'ir' ? { ...code, functions: [...code.functions, ...code.functions] } : code;
      const [first, second] = await rig.engine.load({ ...twice, kernels: [...code.kernels, ...code.kernels] });
      first.dispose();
      await expectStep(rig, second);
    });

    it('come from OpenCL C with defines and ordinary parameters, or that format is refused', async () => {
      const { rig } = subject;
      const { engine } = rig;
      const code = { format: 'opencl-c', source: SOURCE, defines: DEFINES, kernels: SIGNATURES } as const;
      if (!engine.codeFormats.includes('opencl-c')) return expect(engine.load(code)).rejects.toThrow('code.format');
      const [mix, mirror] = await engine.load(code);
      const start = engine.capabilities.alignment / 4;
      const whole = await rig.poisoned(start + 13);
      const output = { ...whole, offset: 4 * start };
      engine.stream.parallelFor(mix, [6, 2], [-3, output, 2.5, Int32Array.of(0, 0, 100), 2n ** 63n]);
      engine.stream.parallelFor(mirror, { global: [12], local: [4] }, [output, 16]);
      const expected = [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8].map((at) => 1000 * at - 3 + 10 + 100 + 8);
      expect(await rig.download(whole)).toEqual([...Array(start).fill(POISON), ...expected, POISON]);

      const undefinedFactor = engine.load({ ...code, defines: { MIRROR: 0 } });
      await expect(undefinedFactor).rejects.toThrow(BuildError);
      await expect(undefinedFactor).rejects.toMatchObject({ log: expect.stringContaining('FACTOR') });
    });
  });
}
