// What every direction of convolution and deconvolution checks, and the one sweep that each of them comes down to.
import {
  checkChoice,
  type Engine,
  formatShape,
  InvalidArgumentError,
  type MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { checkRank } from '../../api/tensors.js';
import type { FactorAttributes } from '../../lower/contraction/operands.js';
import { convolutionWeightsLayout, lowerConvolution, tapMajorLayout } from '../../lower/convolution.js';
import { lowerDeconvolution } from '../../lower/deconvolution.js';
import { withoutBlocks } from '../../lower/reorder.js';
import { packingOf } from '../../lower/weights.js';
import type { Window } from '../../lower/window.js';
import { lowerWinograd, lowerWinogradWeights, winogradWeightsLayout } from '../../lower/winograd/lower.js';
import { planWinograd, type WinogradPlan } from '../../lower/winograd/plan.js';
import type { Expression } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { slice, type View, viewOf, withUnitAxes } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { checkWindow, WINDOW_OPTIONS, WINDOW_RANKS, type WindowOptions } from '../window-options.js';

export const convolutionAlgorithms = ['direct', 'winograd', 'auto'] as const;

export type ConvolutionAlgorithm = (typeof convolutionAlgorithms)[number];

export interface GeometryOptions extends WindowOptions {
  /** Default: `direct`. `winograd` takes that method wherever it applies, and `auto` where it is also faster. */
  readonly algorithm?: ConvolutionAlgorithm;
}

export const GEOMETRY_OPTIONS = ['algorithm', ...WINDOW_OPTIONS] as const;

/** Each run transforms the weights anew, which takes about as long as the method saves on this many pixels. */
const PIXELS_WORTH_WINOGRAD = 1024;

export type Kind = 'convolution' | 'deconvolution';

export interface Geometry {
  readonly algorithm: ConvolutionAlgorithm;
  readonly window: Window;
  /** [G, O/G, I/G, ...kernel], also without groups. */
  readonly weightsShape: Shape;
  readonly dstShape: Shape;
}

type Named = readonly [argument: string, descriptor: MemoryDescriptor];

/** The two tensors are the source and the weights, or their gradients. */
export function checkGeometry(
  kind: Kind,
  options: GeometryOptions,
  [srcName, src]: Named,
  [weightsName, weights]: Named,
): Geometry {
  const algorithm = checkChoice('algorithm', options.algorithm ?? 'direct', convolutionAlgorithms);
  checkRank(srcName, src, ...WINDOW_RANKS);
  checkRank(weightsName, weights, src.rank, src.rank + 1);
  const weightsShape = weights.rank > src.rank ? weights.shape : [1, ...weights.shape];
  const [groups, outputChannels, inputChannels, ...kernel] = weightsShape;
  const [batch, channels, ...inputSizes] = src.shape;
  if (groups * inputChannels !== channels) {
    const problem = `expected ${channels} input channels in all, as ${srcName} (${formatShape(src.shape)}) has`;
    throw new InvalidArgumentError(weightsName, `${problem}, got the shape ${formatShape(weights.shape)}`);
  }
  const { window, outputSizes } = checkWindow(options, inputSizes, weightsName, kernel, kind === 'deconvolution');
  return { algorithm, window, weightsShape, dstShape: [batch, groups * outputChannels, ...outputSizes] };
}

/** The order of axes in which weights of that rank, with groups, have their inputs and outputs exchanged. */
export function exchangedChannels(rank: number): number[] {
  return [...Array(rank).keys()].with(1, 2).with(2, 1);
}

/** Weights with an axis for the groups, also if they were described without. */
export function withGroups(weights: View, { weightsShape }: Geometry): View {
  return withUnitAxes(weights, weightsShape.length - weights.shape.length, 0);
}

/** A convolution or a deconvolution with its method chosen. The gradient of the source of one is the other. */
export class Sweep {
  private readonly winograd: WinogradPlan | undefined;

  /** `tensors` are its source, weights and destination. Winograd's transforms are exact enough only for f32. */
  constructor(
    private readonly engine: Engine,
    private readonly kind: Kind,
    private readonly geometry: Geometry,
    private readonly tensors: readonly MemoryDescriptor[],
  ) {
    const { algorithm, window, weightsShape, dstShape } = geometry;
    const pixels = extent.typical(extent.product(dstShape.with(1, 1)));
    const isWanted = algorithm === 'winograd' || (algorithm === 'auto' && pixels >= PIXELS_WORTH_WINOGRAD);
    if (!isWanted || tensors.some(({ dtype }) => dtype !== 'f32')) return;
    this.winograd = planWinograd(engine.capabilities, weightsShape, window, dstShape, algorithm === 'winograd');
  }

  /** What the tag `any` gives, with an axis for the groups. */
  weightsLayout(): MemoryDescriptor {
    const { weightsShape } = this.geometry;
    if (this.winograd) return tapMajorLayout(weightsShape);
    const [src, weights] = this.tensors;
    return convolutionWeightsLayout(this.engine, weightsShape, packingOf(this.engine, src.dtype, weights.dtype));
  }

  /** The arguments are as for `lowerConvolution`. */
  lower(
    program: ProgramBuilder,
    src: View,
    weights: View,
    dst: View,
    value: Expression,
    attributes?: FactorAttributes,
  ): void {
    const { kind, winograd } = this;
    const { window, weightsShape } = this.geometry;
    if (!winograd) {
      (kind === 'convolution' ? lowerConvolution : lowerDeconvolution)(
        program,
        src,
        weights,
        window,
        dst,
        value,
        attributes,
      );
      return;
    }
    const layout = winogradWeightsLayout(this.engine, winograd.tile, weightsShape);
    const transformed = viewOf(program.temporary('u8', [layout.byteLength]).buffer, layout);
    const plain = withoutBlocks(program, weights);
    const [filter, dense] = kind === 'convolution' ? [plain, window] : asConvolution(plain, window);
    lowerWinogradWeights(program, winograd.tile, filter, transformed);
    lowerWinograd(program, winograd, src, transformed, dense, dst, value);
  }
}

/** With strides and dilations of 1, a deconvolution is a convolution with its kernel turned around. */
function asConvolution(weights: View, window: Window): [weights: View, window: Window] {
  const { kernel } = window;
  const turned = kernel.reduce((view, taps, axis) => slice(view, 3 + axis, taps - 1, taps, -1), weights);
  const [padding, paddingEnd] = [window.padding, window.paddingEnd].map((sizes) =>
    sizes.map((size, axis) => extent.subtract(kernel[axis] - 1, size)),
  );
  return [turned, { ...window, padding, paddingEnd }];
}
