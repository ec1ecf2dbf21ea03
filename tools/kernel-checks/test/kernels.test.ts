// Hands the sample's kernels to validators and compilers that owe nothing to this project.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Capabilities, type CodeFormat, dataTypes, type Engine } from '@tsdnn/core';
import { emit, type KernelFunction } from '@tsdnn/kernel';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { elementTypeOf } from '@tsdnn/primitives/lowering';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { describeIfInstalled } from '../../test/installed.js';
import { buildRareOperations } from '../src/rare-operations.js';
import { MATRIX_PROBLEMS, runSample } from '../src/sample.js';
import { listVariants } from '../src/variants.js';

const OCLGRIND_DRIVER = '/usr/lib/oclgrind/liboclgrind-rt-icd.so';
const OCLGRIND_SETTINGS = {
  OCLGRIND_DATA_RACES: '1',
  OCLGRIND_UNINITIALIZED: '1',
  // Its tracking of uninitialised values fails on optimised code.
  OCLGRIND_BUILD_OPTIONS: '-cl-opt-disable',
};
const EXTENSIONS = { spirv: 'spv', 'opencl-c': 'cl', ptx: 'ptx' };

/** It is about speed only. */
const SPILL_WARNING = /^warning: kernel .* spilled around \d+$/gm;

/** The tightest limits among the Intel GPUs below. */
const DEVICE = { computeUnits: 6, maxGroupSize: 512, subgroupSize: 16, localMemoryBytes: 65_536 };

interface Sample {
  readonly capabilities: Capabilities;
  readonly kernels: readonly KernelFunction[];
}

async function sampleOf(options: object, run: (engine: Engine) => Promise<unknown>): Promise<Sample> {
  await using engine = await openInterpreterEngine({ schedule: 'work-group', ...options });
  const load = vi.spyOn(engine, 'load');
  await run(engine);
  const kernels = load.mock.calls.flatMap(([code]) =>
    'functions' in code ? (code.functions as KernelFunction[]) : [],
  );
  return { capabilities: engine.capabilities, kernels };
}

const plain = await sampleOf(DEVICE, async (engine) => {
  await runSample(engine);
  await engine.load(emit(buildRareOperations(), engine.capabilities));
});
const onUnits = (matrixUnits: string) => sampleOf({ matrixUnits }, (engine) => runSample(engine, MATRIX_PROBLEMS));
const INTEL_UNITS: Record<string, Sample> = { dg2: await onUnits('eight-columns'), pvc: await onUnits('columns') };
const NVIDIA_UNITS: Record<string, Sample> = { sm_80: await onUnits('warp'), sm_90a: await onUnits('warpgroup') };
const { kernels } = plain;
const variants = listVariants();
const scratch = mkdtempSync(join(tmpdir(), 'tsdnn-kernel-checks-'));

afterAll(() => rmSync(scratch, { recursive: true }));

function uncovered(names: readonly string[]) {
  return variants.filter((variant) => !names.some((name) => variant.test(name)));
}

function namesOf(...samples: Sample[]) {
  return samples.flatMap((sample) => sample.kernels.map(({ signature }) => signature.name));
}

/** Returns the file of each kernel. Of Intel's GPUs below, only Ponte Vecchio has f64. */
function writeKernels(sample: Sample, codeFormat: CodeFormat & keyof typeof EXTENSIONS, hasDoubles = true) {
  const chosen = sample.kernels.filter(
    ({ buffers }) => hasDoubles || buffers.every(({ element }) => element !== 'f64'),
  );
  const folder = mkdtempSync(join(scratch, codeFormat));
  return chosen.map((kernel, at) => {
    const code = emit(kernel, { ...sample.capabilities, codeFormat });
    const file = join(folder, `${kernel.signature.name}-${at}.${EXTENSIONS[codeFormat]}`);
    writeFileSync(file, 'source' in code ? code.source : (code as { bytes: Uint8Array }).bytes);
    return file;
  });
}

function run(program: string, parameters: readonly string[]) {
  const { status, stdout, stderr } = spawnSync(program, parameters, { cwd: scratch, encoding: 'utf8' });
  return { status, output: (stdout + stderr).trim() };
}

describe('the sample', () => {
  it('has every variant of every family', () => {
    const families = variants.map(({ source }) => source.match(/[a-z]+/)?.[0]);
    expect(new Set(families)).toEqual(new Set(['map', 'reduce', 'contract', 'attention']));
    expect(uncovered(namesOf(plain, ...Object.values(NVIDIA_UNITS)))).toEqual([]);
  });

  it('has every element type and both widths of an index', () => {
    const elements = new Set(kernels.flatMap(({ buffers }) => buffers.map(({ element }) => element)));
    expect(elements).toEqual(new Set(dataTypes.map(elementTypeOf)));
    expect(new Set(kernels.map(({ indexBits }) => indexBits))).toEqual(new Set([32, 64]));
  });
});

describeIfInstalled('spirv-val', "Debian's spirv-tools", () => {
  it('is valid SPIR-V for OpenCL', () => {
    for (const file of writeKernels(plain, 'spirv')) {
      expect(run('spirv-val', ['--target-env', 'opencl1.2', file]), file).toEqual({ status: 0, output: '' });
    }
  });

  it.each(Object.keys(INTEL_UNITS))('is valid SPIR-V 1.1 with the matrix units of %s', (device) => {
    for (const file of writeKernels(INTEL_UNITS[device], 'spirv')) {
      expect(run('spirv-val', ['--target-env', 'spv1.1', file]), file).toEqual({ status: 0, output: '' });
    }
  });
});

describeIfInstalled('ocloc', "Debian's intel-opencl-icd", () => {
  describe.each(['tgllp', 'dg2', 'pvc'])('for %s', (device) => {
    it.each(['spirv', 'opencl-c'] as const)('compiles %s', (format) => {
      const options = format === 'spirv' ? ['-spirv_input'] : ['-options', '-cl-std=CL1.2'];
      const samples = [plain, INTEL_UNITS[device] ?? []].flat();
      for (const file of samples.flatMap((sample) => writeKernels(sample, format, device === 'pvc'))) {
        const folder = `${file}-${device}`;
        const result = run('ocloc', ['compile', '-device', device, '-file', file, '-out_dir', folder, ...options]);
        // It can print an error and still exit with 0.
        expect(result, file).toEqual({ status: 0, output: expect.stringMatching(/Build succeeded\.$/) });
        expect(result.output.replace(SPILL_WARNING, ''), file).not.toMatch(/error|warning|fail/i);
        expect(readdirSync(folder).join(), file).toMatch(/\.bin\b/);
      }
    });
  });
});

describeIfInstalled(OCLGRIND_DRIVER, "Debian's oclgrind", () => {
  function runUnderOclgrind(...parameters: string[]) {
    const program = fileURLToPath(new URL('../src/under-oclgrind.ts', import.meta.url));
    const driverList = join(scratch, 'oclgrind.icd');
    writeFileSync(driverList, OCLGRIND_DRIVER);
    const env = { ...process.env, ...OCLGRIND_SETTINGS, OCL_ICD_VENDORS: driverList };
    const node = ['--conditions=@tsdnn/source', '--import', 'tsx', program, ...parameters];
    return spawnSync(process.execPath, node, { env, encoding: 'utf8' });
  }

  it('runs without a bad access, a race or an uninitialised value', () => {
    const { status, stdout, stderr } = runUnderOclgrind();
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    const ran = JSON.parse(stdout);
    expect(ran.device).toMatch(/Oclgrind/);
    expect(uncovered(ran.kernels)).toEqual(uncovered(namesOf(plain)));
  });

  it('would report an overrun', () => {
    expect(runUnderOclgrind('overrun').stderr).toMatch(/Invalid write of size 4/);
  });
});

describeIfInstalled(
  'ptxas',
  "NVIDIA's CUDA toolkit",
  () => {
    it("assembles with OpenCL's parameters", () => {
      const { capabilities, kernels } = NVIDIA_UNITS.sm_80;
      const features = [...capabilities.features, 'ptx-binaries'];
      const code = emit(kernels[0], { ...capabilities, codeFormat: 'opencl-c', features });
      const file = join(scratch, 'binary.ptx');
      writeFileSync(file, (code as { bytes: Uint8Array }).bytes);
      expect(code.format).toBe('binary');
      expect(run('ptxas', ['-arch=sm_80', file, '-o', `${file}.cubin`])).toEqual({ status: 0, output: '' });
    });

    it.each(Object.entries({ sm_90: plain, ...NVIDIA_UNITS }))('assembles for %s', (target, sample) => {
      for (const file of writeKernels(sample, 'ptx')) {
        expect(run('ptxas', [`-arch=${target}`, file, '-o', `${file}.cubin`]), file).toEqual({ status: 0, output: '' });
      }
    });
  },
  { optional: true },
);
