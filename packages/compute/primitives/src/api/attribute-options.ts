// The options that any primitive may have beside its own.

import type { DescriptorOptions, MemoryDescriptor } from '@tsdnn/core';
import type { FpmathMode } from '../problem/problem.js';
import type { PostOp } from './post-ops.js';
import type { QuantizationOptions } from './quantization.js';

export const ACCUMULATION_MODES = ['strict', 'relaxed', 'any', 'f32', 'f16', 's32'] as const;
export const ROUNDING_MODES = ['environment', 'stochastic'] as const;

export interface DropoutOptions {
  /** If it is given, even as `{}`, the output `dropoutMask` gets 1 for each element that stays and 0 for the others. */
  readonly mask?: Partial<DescriptorOptions> | MemoryDescriptor;
  /** Of `dropoutSeed`. Default: `s32`. */
  readonly seedDtype?: 's32' | 's64';
  /** Whether there is a `dropoutOffset`, which is added to each element's index. */
  readonly offset?: boolean;
}

export interface AttributeOptions extends QuantizationOptions {
  readonly postOps?: readonly PostOp[];
  /** The narrowest type to which factors may be rounded. Default: `strict`, none. */
  readonly fpmath?: FpmathMode;
  /** The narrowest type that sums may have. Default: `strict`, which is s32 for integers and otherwise f32. */
  readonly accumulation?: (typeof ACCUMULATION_MODES)[number];
  /** Before the post-ops. It adds the sources `dropoutProbability` and `dropoutSeed`. */
  readonly dropout?: DropoutOptions;
  /** By the name of an output. `stochastic` adds the source `roundingSeed`. */
  readonly rounding?: Readonly<Record<string, (typeof ROUNDING_MODES)[number] | undefined>>;
  /** With `user`, the argument `scratchpad` holds the temporaries. Default: `library`. */
  readonly scratchpad?: 'library' | 'user';
}

export const ATTRIBUTE_OPTIONS = [
  'postOps',
  'scales',
  'zeroPoints',
  'fpmath',
  'accumulation',
  'dropout',
  'rounding',
  'scratchpad',
] as const;
