// The engines that run x64 code: one for each instruction set that the machine has.
import type { Engine } from '@tsdnn/core';
import { openCpuEngine } from '@tsdnn/cpu';
import { describeOnEngines } from './run-kernel.js';

/** On a machine without AVX-512, both are AVX2. */
export function describeOnInstructionSets(suite: (engine: () => Engine) => void) {
  const engines = (['avx512', 'avx2'] as const).map((maxIsa) => ({
    name: `up to ${maxIsa}`,
    open: () => openCpuEngine({ maxIsa, threads: 1, guardPages: 'after' }),
  }));
  describeOnEngines(suite, engines);
}
