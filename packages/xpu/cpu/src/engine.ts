// Lists and opens the CPU.
import { totalmem } from 'node:os';
import { type DeviceInfo, type Engine, UnavailableError, type VectorCapabilities } from '@tsdnn/core';
import { createNativeEngine, listIfAvailable } from '@tsdnn/native';
import { loadAddon, type Machine } from './addon.js';
import { readProcessorQuota } from './cgroup.js';
import { type CpuEngineOptions, type CpuIsa, MAX_THREADS, readSettings } from './settings.js';
import { readLevel3Bytes } from './shared-cache.js';

/** For each thread. Only the pages that kernels touch take memory. */
const LOCAL_MEMORY_BYTES = 8 * 2 ** 20;
const CACHE_LINE_BYTES = 64;
const MAX_KERNEL_BUFFERS = 256;
const MAX_GROUPS = 2 ** 31 - 1;

/** For machines that do not tell: the smallest caches of any processor with AVX2. */
const DEFAULT_LEVEL1_BYTES = 32 * 2 ** 10;
const DEFAULT_LEVEL2_BYTES = 256 * 2 ** 10;

const VECTOR_UNITS = {
  avx2: { features: ['avx2'], vectorBytes: 32, vectorRegisters: 16 },
  avx512: { features: ['avx2', 'avx512'], vectorBytes: 64, vectorRegisters: 32 },
} as const;

/** The CPU, or nothing if `openCpuEngine` would find it unavailable. */
export function listCpuDevices(): DeviceInfo[] {
  return listIfAvailable(() => [describeDevice(inspectMachine())]);
}

export async function openCpuEngine(options: CpuEngineOptions = {}): Promise<Engine> {
  const settings = readSettings(options);
  if (settings.index !== 0) throw new UnavailableError(`there is no device cpu:${settings.index}; expected cpu:0`);
  const machine = inspectMachine();
  const threads = settings.threads ?? Math.min(machine.allowedProcessors, Math.ceil(readProcessorQuota()), MAX_THREADS);
  const device = describeDevice(machine);
  const capabilities = describeCapabilities(machine, device, machine.avx512 ? settings.maxIsa : 'avx2', threads);
  const native = loadAddon().open(threads, LOCAL_MEMORY_BYTES, settings.guardPages);
  return createNativeEngine('cpu', device, capabilities, native);
}

function inspectMachine(): Machine {
  const machine = loadAddon().describe();
  if (machine.avx2) return machine;
  throw new UnavailableError(
    `the cpu engine needs an x64 processor with AVX2 and FMA, which this ${process.arch} one lacks; try ocl`,
  );
}

function describeDevice(machine: Machine): DeviceInfo {
  return {
    engine: 'cpu:0',
    id: 'host',
    kind: 'cpu',
    name: machine.name?.trim() || 'x64 processor',
    vendor: machine.vendor ?? '',
    driver: machine.avx512 ? 'x64 with AVX-512' : 'x64 with AVX2',
    memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY),
  };
}

/** The optional parts of the kernel IR that the processor has for vectors of that width. */
function extensionsOf(machine: Machine, isa: CpuIsa): string[] {
  const extensions = {
    f64: true,
    f16: machine.f16c,
    'dot-bytes': isa === 'avx512' ? machine.avx512Vnni : machine.avxVnni,
    permutes: isa === 'avx512',
    'dot-bfloats': isa === 'avx512' && machine.avx512Bf16,
  };
  return Object.entries(extensions).flatMap(([name, isPresent]) => (isPresent ? [name] : []));
}

function describeCapabilities(machine: Machine, device: DeviceInfo, isa: CpuIsa, threads: number): VectorCapabilities {
  const { level1Bytes = 0, level2Bytes = 0 } = machine;
  const level3Bytes = readLevel3Bytes();
  return {
    codeFormat: 'x64',
    schedule: 'vector',
    ...VECTOR_UNITS[isa],
    features: [...VECTOR_UNITS[isa].features, ...extensionsOf(machine, isa)],
    computeUnits: threads,
    localMemoryBytes: LOCAL_MEMORY_BYTES,
    alignment: CACHE_LINE_BYTES,
    maxAllocationBytes: device.memoryBytes,
    maxKernelBuffers: MAX_KERNEL_BUFFERS,
    maxGroups: [MAX_GROUPS, MAX_GROUPS, MAX_GROUPS],
    slowCompilation: false,
    // AMD's cores from Zen 5 on, which are those with both kinds of VNNI. Narrower vectors have too few registers.
    separateAdders: isa === 'avx512' && machine.vendor === 'AuthenticAMD' && machine.avxVnni === true,
    level1Bytes: level1Bytes > 0 ? level1Bytes : DEFAULT_LEVEL1_BYTES,
    level2Bytes: level2Bytes > 0 ? level2Bytes : DEFAULT_LEVEL2_BYTES,
    ...(level3Bytes && { level3Bytes }),
  };
}
