// The attribute options, which every driver takes.
import { booleanOption, lackingOption } from '../input/option.js';
import { postOpsOption } from './post-ops.js';

export const ATTRIBUTE_OPTIONS = {
  'attr-scales': lackingOption(),
  'attr-zero-points': lackingOption(),
  'attr-precomputed-reductions': lackingOption(),
  'attr-post-ops': postOpsOption,
  'attr-scratchpad': lackingOption('library'),
  'attr-fpmath': lackingOption('strict', 'strict:false'),
  'attr-acc-mode': lackingOption('strict', 'f32'),
  'attr-rounding-mode': lackingOption(),
  'attr-dropout': lackingOption(),
  // Every primitive is deterministic, which meets either value.
  'attr-deterministic': booleanOption(false),
  'ctx-init': lackingOption('auto'),
  'ctx-exe': lackingOption('auto'),
};
