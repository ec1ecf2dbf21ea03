// What every direction of convolution and deconvolution checks, and the one sweep that each of them comes down to.
import {
  checkChoice,
  type DataType,
  type Engine,
  formatShape,
  InvalidArgumentError,
  type MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { checkRank } from '../../api/tensors.js';
import { type Convolution, convolutionWeightsLayout, lowerConvolution, turnedAround } from '../../lower/convolution.js';
import { lowerDeconvolution } from '../../lower/deconvolution.js';
import { lowerInRuns, suitsRuns } from '../../lower/few-channels.js';
import { lowerFewOutputs, planFewOutputs } from '../../lower/few-outputs.js';
import { withUnsignedSource } from '../../lower/padded-source.js';
import { scalesOnlyResults } from '../../lower/quantization.js';
import { withoutBlocks } from '../../lower/reorder.js';
import { isByte, packingOf } from '../../lower/weights.js';
import type { Window } from '../../lower/window.js';
import { lowerWinograd } from '../../lower/winograd/lower.js';
import { planWinograd } from '../../lower/winograd/plan.js';
import type { FpmathMode } from '../../problem/problem.js';
import { type View, withUnitAxes } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { checkWindow, WINDOW_OPTIONS, WINDOW_RANKS, type WindowOptions } from '../window-options.js';

export const convolutionAlgorithms = ['direct', 'winograd', 'auto'] as const;

export type ConvolutionAlgorithm = (typeof convolutionAlgorithms)[number];

export interface GeometryOptions extends WindowOptions {
  /** Default: `direct`. `winograd` takes that method wherever it applies, and `auto` where it is also faster. */
  readonly algorithm?: ConvolutionAlgorithm;
}

export const GEOMETRY_OPTIONS = ['algorithm', ...WINDOW_OPTIONS] as const;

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

/** Weights with an axis for the groups, also if they were described without. */
export function withGroups(weights: View, { weightsShape }: Geometry): View {
  return withUnitAxes(weights, weightsShape.length - weights.shape.length, 0);
}

/** A convolution or a deconvolution with its method chosen. The gradient of the source of one is the other. */
export class Sweep {
  /** `dtypes` are those of its source and weights. */
  constructor(
    private readonly engine: Engine,
    private readonly kind: Kind,
    private readonly geometry: Geometry,
    private readonly dtypes: readonly [src: DataType, weights: DataType],
  ) {}

  /** What the tag `any` gives, with an axis for the groups. It is the same for every method. */
  weightsLayout(fpmath?: FpmathMode): MemoryDescriptor {
    const packing = packingOf(this.engine, ...this.dtypes, fpmath);
    return convolutionWeightsLayout(this.engine, this.geometry.weightsShape, packing);
  }

  lower(program: ProgramBuilder, operands: Omit<Convolution, 'window'>): void {
    const { src, weights, dst, attributes = {} } = operands;
    const { kind } = this;
    const { algorithm, window } = this.geometry;
    const convolution = { ...operands, window };
    // On bytes, Winograd's method gives the very bits of the direct one.
    const isAllowed = (algorithm !== 'direct' || isByte(src.dtype)) && program.float === 'f32';
    const request = {
      dtypes: [src.dtype, weights.dtype],
      transformsWeights: true,
      isDemanded: algorithm === 'winograd',
    } as const;
    const plan =
      isAllowed &&
      scalesOnlyResults(attributes) &&
      planWinograd(this.engine.capabilities, weights.shape, window, dst.shape, request);
    const isPlain =
      !isByte(src.dtype) && [attributes.src, attributes.weights].every((of) => !of?.scales && !of?.zeroPoints);
    const maySpread = kind === 'convolution' && isPlain && this.engine.capabilities.schedule === 'work-group';
    const spread = maySpread && planFewOutputs(this.engine.capabilities, weights.shape, window);
    if (spread) {
      lowerFewOutputs(program, spread, convolution);
    } else if (plan) {
      lowerWinograd(program, plan, kind === 'convolution' ? convolution : asConvolution(program, convolution));
    } else if (kind === 'deconvolution') lowerDeconvolution(program, convolution);
    else {
      const unsigned = program.float === 'f32' ? withUnsignedSource(program, convolution) : convolution;
      const isInRuns = program.float === 'f32' && suitsRuns(this.engine.capabilities, unsigned, isAllowed);
      (isInRuns ? lowerInRuns : lowerConvolution)(program, unsigned);
    }
  }
}

/** With strides and dilations of 1, a deconvolution is a convolution with its kernel turned around. */
function asConvolution(program: ProgramBuilder, deconvolution: Convolution): Convolution {
  const { weights: given, window } = deconvolution;
  const weights = given.blocks.some(({ axis }) => axis >= 3) ? withoutBlocks(program, given) : given;
  return { ...deconvolution, ...turnedAround(window, weights) };
}
