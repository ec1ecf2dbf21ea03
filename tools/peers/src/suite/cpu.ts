// The CPU's speed targets.
import { modelSections } from './models.js';
import { productSections } from './products.js';
import { STREAM_SECTIONS } from './streams.js';
import { runSuite, type SuiteSettings } from './suite.js';

export interface CpuSuiteSettings extends SuiteSettings {
  /** oneDNN's `tests/benchdnn/inputs`. */
  readonly benchdnn?: string;
  /** Holds the files that `models.ts` names. */
  readonly models?: string;
}

export function runCpuSuite(settings: CpuSuiteSettings): Promise<number> {
  const { benchdnn, models } = settings;
  if (!benchdnn) console.error('Without --benchdnn, convolution, matmul and inner product are left out');
  if (!models) console.error('Without --models, whole models and their loads are left out');
  return runSuite(
    [...(benchdnn ? productSections(benchdnn) : []), ...STREAM_SECTIONS, ...(models ? modelSections(models) : [])],
    settings,
  );
}
