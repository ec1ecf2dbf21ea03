// The attribute options, which every driver takes, and the attributes that they give a problem.

import { InvalidArgumentError } from '@tsdnn/core';
import { FPMATH_MODES, type FpmathMode } from '@tsdnn/primitives/lowering';
import type { Definition } from '../drivers/driver.js';
import { parseFormatTag } from '../drivers/tensor-options.js';
import {
  booleanOption,
  choiceOption,
  lackingOption,
  type Option,
  parseChoice,
  parseInteger,
  parseReal,
  type Values,
} from '../input/option.js';
import { parseArgumentName, splitEntries, splitFields } from './entries.js';
import { bindPostOps, type ProblemPostOp, postOpsOption } from './post-ops.js';
import { type BoundFactors, bindFactors, type Factors, scalesOption, zeroPointsOption } from './quantization.js';

const ACCUMULATION_MODES = ['strict', 'relaxed', 'any', 'f32', 's32', 'f16'] as const;

/** The types whose values survive every narrowing that the mode allows. The last has the fewest digits. */
export const FPMATH_TYPES = { strict: [], tf32: ['f16'], f16: ['f16'], bf16: ['bf16'], any: ['f16', 'bf16'] } as const;

/** Those that differ from their defaults, as the primitives take them. */
export interface Attributes {
  readonly postOps?: readonly ProblemPostOp[];
  readonly scales?: Readonly<Record<string, Factors>>;
  readonly zeroPoints?: Readonly<Record<string, Factors>>;
  readonly fpmath?: FpmathMode;
  readonly accumulation?: (typeof ACCUMULATION_MODES)[number];
  readonly dropout?: { readonly mask: { readonly tag: string } };
  readonly rounding?: Readonly<Record<string, 'stochastic'>>;
  readonly scratchpad?: 'user';
}

export const fpmathOption: Option<FpmathMode> = {
  default: 'strict',
  parse(text): FpmathMode {
    const [mode, applyToInt = 'false'] = splitFields(text, 'MODE[:APPLY_TO_INT]');
    // Integer weights are decompressed with or without this switch.
    booleanOption(false).parse(applyToInt);
    return parseChoice('mode', mode, FPMATH_MODES);
  },
};

/** The outputs that are rounded stochastically, and the seed. */
const rounding: Option<{ names: string[]; seed: number }> = {
  default: '',
  parse(text) {
    const entries = splitEntries(text).map((entry) => splitFields(entry, 'ARG:MODE[:SEED]'));
    const names = entries.flatMap(([name, mode]) => {
      const argument = parseArgumentName(name);
      return parseChoice('mode', mode, ['environment', 'stochastic']) === 'stochastic' ? argument : [];
    });
    return { names, seed: parseInteger('seed', entries.at(-1)?.[2] ?? '0') };
  },
};

const dropout: Option<{ probability: number; seed: number; tag: string } | undefined> = {
  default: '',
  parse(text) {
    if (text === '') return undefined;
    // The offset only moves the random stream, as another seed does, and the last field says where scalars live.
    const [chance, seed = '0', tag = 'any'] = splitFields(text, 'PROBABILITY[:SEED[:TAG[:OFFSET[:HOST]]]]');
    const probability = parseReal('probability', chance);
    if (probability < 0 || probability > 1) throw new InvalidArgumentError('probability', 'expected 0 to 1');
    return { probability, seed: parseInteger('seed', seed), tag: parseFormatTag(tag) };
  },
};

export const ATTRIBUTE_OPTIONS = {
  'attr-scales': scalesOption,
  'attr-zero-points': zeroPointsOption,
  'attr-precomputed-reductions': lackingOption(),
  'attr-post-ops': postOpsOption,
  'attr-scratchpad': choiceOption(['library', 'user']),
  'attr-fpmath': fpmathOption,
  'attr-acc-mode': choiceOption(ACCUMULATION_MODES),
  'attr-rounding-mode': rounding,
  'attr-dropout': dropout,
  // Every primitive is deterministic, which meets either value.
  'attr-deterministic': booleanOption(false),
  'ctx-init': lackingOption('auto'),
  'ctx-exe': lackingOption('auto'),
};

export interface BoundAttributes {
  readonly attributes: Attributes;
  /** The arguments whose one value an option gave. */
  readonly constants: Readonly<Record<string, number | undefined>>;
}

export function bindAttributes(values: Values<typeof ATTRIBUTE_OPTIONS>, definition: Definition): BoundAttributes {
  const [postOps, scales] = moveDepthwiseScales(
    bindPostOps(values['attr-post-ops'], definition),
    bindFactors(values['attr-scales'], 'Scales', definition),
  );
  const zeroPoints = bindFactors(values['attr-zero-points'], 'ZeroPoints', definition);

  const { 'attr-fpmath': math, 'attr-dropout': dropped, 'attr-rounding-mode': rounded } = values;
  const all = {
    postOps: postOps.length > 0 && postOps,
    scales: scales.factors,
    zeroPoints: zeroPoints.factors,
    fpmath: math !== 'strict' && math,
    accumulation: values['attr-acc-mode'] !== 'strict' && values['attr-acc-mode'],
    dropout: dropped && { mask: { tag: dropped.tag } },
    rounding: rounded.names.length > 0 && Object.fromEntries(rounded.names.map((name) => [name, 'stochastic'])),
    scratchpad: values['attr-scratchpad'] === 'user' && 'user',
  };
  return {
    attributes: Object.fromEntries(Object.entries(all).filter(([, value]) => value)),
    constants: {
      ...scales.constants,
      ...zeroPoints.constants,
      dropoutProbability: dropped?.probability,
      dropoutSeed: dropped?.seed,
      roundingSeed: rounded.seed,
    },
  };
}

/** benchdnn lists the scales of a depthwise post-op with the others, but they are the post-op's own. */
function moveDepthwiseScales(postOps: ProblemPostOp[], scales: BoundFactors): [ProblemPostOp[], BoundFactors] {
  const at = postOps.findIndex(({ kind }) => kind === 'depthwise');
  const postOp = postOps[at];
  if (postOp?.kind !== 'depthwise' || !scales.factors) return [postOps, scales];
  const { depthwiseWeights, depthwiseDst: dstScales, ...factors } = scales.factors;
  // Its weights have a channel in each group.
  const weightsScales = depthwiseWeights && { ...depthwiseWeights, mask: depthwiseWeights.mask && 0b11 };
  const { depthwiseWeightsScales, depthwiseDstScales, ...others } = scales.constants;
  const constants = {
    ...others,
    [`postOp${at}Scales`]: depthwiseWeightsScales,
    [`postOp${at}DstScales`]: depthwiseDstScales,
  };
  return [postOps.with(at, { ...postOp, weightsScales, dstScales }), { factors, constants }];
}
