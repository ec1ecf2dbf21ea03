// The depthwise post-op. It is a second convolution in the same program, which reads the first one's result.
import { checkInteger, checkOptions, InvalidArgumentError } from '@tsdnn/core';
import type { NamedViews } from '../../api/attribute-lowering.js';
import type { NamedDescriptors } from '../../api/attributes.js';
import { type Definition, type Stage, stageOf } from '../../api/descriptor.js';
import type { DepthwisePostOp } from '../../api/post-ops.js';
import { plainTag } from '../../api/tensors.js';
import { temporaryIn } from '../../lower/reorder.js';
import type { ConvolutionOptions } from './forward.js';

export type Forward = Definition<'src' | 'weights', 'bias', 'dst', never>;

const OPTIONS = [
  'kind',
  'kernel',
  'stride',
  'padding',
  'weightsDtype',
  'biasDtype',
  'dstDtype',
  'weightsScales',
  'dstScales',
];

/** `at` is the position of the depthwise post-op, and `define` checks and defines a convolution without one. */
export function withDepthwise(
  options: ConvolutionOptions,
  at: number,
  define: (options: ConvolutionOptions) => Forward,
): Forward {
  const { postOps = [], scratchpad } = options;
  const first = stageOf(define({ ...options, postOps: postOps.slice(0, at) }));
  const second = stageOf(define(depthwiseOptions(options, at, first)));

  // The second's source is the first's result, with its scales and zero points. Its own tensors are the post-op's.
  const nameOf = (own: string): string => {
    const later = /^postOp(\d+)(.*)$/.exec(own);
    if (later) return `postOp${Number(later[1]) + at + 1}${later[2]}`;
    const suffixes: Record<string, string> = {
      weights: '',
      bias: 'Bias',
      weightsScales: 'Scales',
      dstScales: 'DstScales',
    };
    return own in suffixes ? `postOp${at}${suffixes[own]}` : own.replace(/^src/, 'dst');
  };
  const { src: _, ...operands } = second.sources;
  const added: NamedDescriptors = Object.fromEntries(
    Object.entries(operands).map(([own, layout]) => [nameOf(own), layout]),
  );
  return {
    sources: { ...added, ...first.sources } as Forward['sources'],
    outputs: second.outputs as Forward['outputs'],
    updated: second.updated as Forward['updated'],
    attributes: { scratchpad },
    lower({ program, views }): void {
      const all = views as NamedViews;
      const between = temporaryIn(program, first.outputs.dst);
      first.lower(program, { ...all, dst: between });
      const own = Object.fromEntries(Object.keys(operands).map((name) => [name, all[nameOf(name)]]));
      second.lower(program, { ...own, src: between, dst: all.dst });
    },
  };
}

function depthwiseOptions(options: ConvolutionOptions, at: number, first: Stage): ConvolutionOptions {
  const { postOps = [], scales, zeroPoints, fpmath } = options;
  const argument = `postOps[${at}]`;
  const postOp = postOps[at] as DepthwisePostOp;
  checkOptions(argument, postOp, OPTIONS);
  const { dst: src, ...others } = first.outputs;
  if (src.rank !== 4)
    throw new InvalidArgumentError(argument, 'expected to follow a convolution with two spatial axes');
  if (first.updated.length > 0 || Object.keys(others).length > 0) {
    throw new InvalidArgumentError(argument, 'expected no sum post-op, dropout mask or dynamic scales before it');
  }
  const kernel = checkInteger(`${argument}.kernel`, postOp.kernel, 1);
  const stride = checkInteger(`${argument}.stride`, postOp.stride, 1);
  const padding = checkInteger(`${argument}.padding`, postOp.padding, 0, kernel - 1);
  const [, channels, ...sizes] = src.shape;
  return {
    src,
    weights: { shape: [channels, 1, 1, kernel, kernel], dtype: postOp.weightsDtype, tag: 'any' },
    bias: postOp.biasDtype === undefined ? undefined : { shape: [channels], dtype: postOp.biasDtype },
    dst: { dtype: postOp.dstDtype, tag: plainTag(src) },
    strides: [stride, stride],
    padding: [padding, padding],
    paddingEnd: sizes.map((size) => Math.max(0, (Math.ceil(size / stride) - 1) * stride + kernel - size - padding)),
    scales: { src: scales?.dst, weights: postOp.weightsScales, dst: postOp.dstScales },
    zeroPoints: { src: zeroPoints?.dst },
    postOps: postOps.slice(at + 1),
    fpmath,
  };
}
