// The half of each schedule that builds kernels. A program whose plans come from the disk never imports it.
import type { Capabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import type { Attention } from '../problem/attention.js';
import type { Pipeline } from '../problem/pipeline.js';
import type { Problem } from '../problem/problem.js';
import type { LaunchDetails } from './context.js';
import { vectorGenerators } from './vector/generators.js';
import { workGroupGenerators } from './work-group/generators.js';

export interface Generators {
  /** Takes what the schedule splits no further, and depends on the problem's key and the capabilities alone. */
  generate(problem: Problem): Generated<LaunchDetails>;
  /** Absent where the schedule has no pipelines. */
  generatePipeline?(pipeline: Pipeline): Generated<LaunchDetails>;
  generateAttention?(attention: Attention): Generated<LaunchDetails>;
}

export function generatorsFor(capabilities: Capabilities): Generators {
  return capabilities.schedule === 'vector' ? vectorGenerators(capabilities) : workGroupGenerators(capabilities);
}
