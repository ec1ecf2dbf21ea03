// A primitive's attributes as benchdnn's options. Values that only a run has, such as scales, get neutral ones.
import { formatShape } from '@tsdnn/core';
import type { AttributeOptions } from '../attribute-options.js';
import { checkEltwiseParameters, type EltwiseFunction, type PostOp } from '../post-ops.js';
import type { ScaleOptions } from '../quantization.js';
import { type BenchOptions, broadcastMask, type Described, formatReal } from './problem.js';

const ARGUMENT_NAMES: Readonly<Record<string, string>> = {
  weights: 'wei',
  diffSrc: 'diff_src',
  diffWeights: 'diff_weights',
};

const DYNAMIC_POLICIES: Readonly<Record<string, string>> = { dynamic_mx: 'mx', dynamic_fp: 'dynamic_fp' };

const DROPOUT_PROBABILITY = 0.5;

function argumentName(name: string): string {
  return ARGUMENT_NAMES[name] ?? name.replace(/^src(?=\d)/, 'msrc');
}

function formatFactors(problem: Described<AttributeOptions>, kind: 'scales' | 'zeroPoints'): string {
  const [suffix, neutral] = kind === 'scales' ? ['Scales', 1] : ['ZeroPoints', 0];
  const entries = Object.entries(problem.options[kind] ?? {}).filter(([, settings]) => settings);
  const formatted = entries.map(([name, { mask = 0, groups = [], mode = 'static' }]: [string, ScaleOptions]) => {
    const policy = DYNAMIC_POLICIES[mode] ?? (mask === 0 ? `common:${neutral}` : mask);
    const grouping = groups.length > 0 ? [formatShape(groups)] : [];
    return [argumentName(name), policy, problem.types(name + suffix), ...grouping].join(':');
  });
  return formatted.join('+');
}

export function formatEltwise(options: EltwiseFunction): [algorithm: string, alpha: string, beta: string] {
  const { algorithm, alpha, beta } = checkEltwiseParameters('', options);
  return [algorithm, formatReal(alpha), formatReal(beta)];
}

function formatPostOp(problem: Described, postOp: PostOp, name: string): string {
  const { rank } = problem.tensor(problem.backward === undefined ? 'dst' : 'diffSrc');
  const operand = (own: string): (string | number)[] => {
    const tensor = problem.tensor(own);
    return [tensor.dtype, broadcastMask(tensor, rank), tensor.rank === rank ? problem.tags(own) : 'abx'];
  };
  switch (postOp.kind) {
    case 'eltwise':
      return formatEltwise(postOp).join(':');
    case 'sum':
      return [
        'sum',
        formatReal(postOp.scale ?? 1),
        postOp.zeroPoint ?? 0,
        ...(postOp.dtype ? [postOp.dtype] : []),
      ].join(':');
    case 'prelu':
      return `prelu:${broadcastMask(problem.tensor(name), rank)}`;
    case 'depthwise':
      return `dw:k${postOp.kernel}s${postOp.stride}p${postOp.padding}:${problem.types('dst')}`;
    case 'binary':
      if (postOp.algorithm !== 'select') return [postOp.algorithm, ...operand(name)].join(':');
      return `select:${operand(name).join('.')}:${operand(`${name}Condition`).slice(1).join('.')}`;
  }
}

export function formatAttributes(problem: Described<AttributeOptions>): BenchOptions {
  const { postOps = [], fpmath, accumulation, rounding = {}, dropout, scratchpad } = problem.options;
  const rounded = Object.keys(rounding).filter((name) => rounding[name] === 'stochastic');
  return {
    'attr-scales': formatFactors(problem, 'scales'),
    'attr-zero-points': formatFactors(problem, 'zeroPoints'),
    'attr-post-ops': postOps.map((postOp, at) => formatPostOp(problem, postOp, `postOp${at}`)).join('+'),
    'attr-fpmath': fpmath,
    'attr-acc-mode': accumulation,
    'attr-rounding-mode': rounded.map((name) => `${argumentName(name)}:stochastic`).join('+'),
    'attr-dropout': dropout && `${DROPOUT_PROBABILITY}:0:${dropout.mask ? problem.tags('dropoutMask') : 'any'}`,
    'attr-scratchpad': scratchpad,
  };
}
