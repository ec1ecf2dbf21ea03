// The engines that the tests of kernels, primitives, graphs and models run on.
import type { Engine } from '@tsdnn/core';
import { type CpuIsa, openCpuEngine } from '@tsdnn/cpu';
import { openCudaEngine } from '@tsdnn/cuda';
import { type InterpreterOptions, openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { openOclEngine } from '@tsdnn/ocl';
import { openWasmEngine } from '@tsdnn/wasm';
import { openWebGpuEngine } from '@tsdnn/webgpu';
import { openZeEngine } from '@tsdnn/ze';

export interface TestEngine {
  readonly name: string;
  open(): Promise<Engine>;
}

/** The checking interpreter, imitating a CPU with each instruction set, and a GPU. */
export const interpreterEngines: readonly TestEngine[] = [
  interpreter('avx512', { schedule: 'vector', vectorBytes: 64, hasFeatures: true }),
  interpreter('avx2', { schedule: 'vector', vectorBytes: 32 }),
  interpreter('gpu', { schedule: 'work-group', hasFeatures: true, swappingThreads: 32 }),
];

/**
 * The real engines in TSDNN_TEST_ENGINES: a comma list of `cpu` (the default), `cuda`, `wasm`, `webgpu`, `ze`, `ocl`
 * and `ocl:INDEX`, or `none`.
 * `cpu` stands for each instruction set that the machine has. An engine that is listed but missing fails its tests.
 */
export const testEngines: readonly TestEngine[] = (
  await Promise.all((process.env.TSDNN_TEST_ENGINES || 'cpu').split(',').map((name) => enginesNamed(name.trim())))
).flat();

function interpreter(device: string, options: InterpreterOptions): TestEngine {
  return { name: `interpreter/${device}`, open: () => openInterpreterEngine(options) };
}

async function enginesNamed(name: string): Promise<TestEngine[]> {
  if (name === 'none') return [];
  if (name === 'wasm') return [{ name, open: () => openWasmEngine() }];
  if (name === 'webgpu') return [{ name, open: () => openWebGpuEngine() }];
  if (name === 'ze') return [{ name, open: () => openZeEngine() }];
  if (name === 'cuda') return [{ name, open: () => openCudaEngine() }];
  if (name === 'cpu') {
    const instructionSets = await listInstructionSets();
    return instructionSets.map((maxIsa) => ({ name: `cpu/${maxIsa}`, open: () => openCpuEngine({ maxIsa }) }));
  }
  const ocl = /^ocl(?::(\d+))?$/.exec(name);
  if (ocl) return [{ name, open: () => openOclEngine({ index: Number(ocl[1] ?? 0) }) }];
  throw new Error(
    `TSDNN_TEST_ENGINES: expected cpu, cuda, wasm, webgpu, ze, ocl, ocl:INDEX or none, got ${JSON.stringify(name)}`,
  );
}

async function listInstructionSets(): Promise<CpuIsa[]> {
  await using engine = await openCpuEngine({ threads: 1 });
  return engine.capabilities.features.includes('avx512') ? ['avx512', 'avx2'] : ['avx2'];
}

/** Whether the engine generates and loads a kernel in a millisecond or so. A GPU driver's compiler takes a hundred. */
export function compilesQuickly({ name }: Pick<TestEngine, 'name'>): boolean {
  return /^(cpu|wasm|interpreter)/.test(name);
}
