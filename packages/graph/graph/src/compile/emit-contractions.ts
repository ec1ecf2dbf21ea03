// Chooses the method of each matmul, convolution and deconvolution, and the form of its weights.
import { type DataType, MemoryDescriptor, type Shape } from '@tsdnn/core';
import {
  type Convolution,
  convolutionWeightsLayout,
  type Expression,
  extent,
  type FactorAttributes,
  FEW_CHANNELS,
  foldedWeightsLayout,
  lowerConvolution,
  lowerDeconvolution,
  lowerFewOutputs,
  lowerFoldedConvolution,
  lowerMatmul,
  lowerWinograd,
  mapQuantization,
  matmulWeightsLayout,
  type ProgramBuilder,
  packingOf,
  planFewOutputs,
  planFolding,
  planWinograd,
  scalarTypeOf,
  type View,
  type WinogradTile,
  winogradWeightsLayout,
  withChannelsLast,
} from '@tsdnn/primitives/lowering';
import type { Node } from '../nodes/node.js';
import type { NarrowStorage } from '../passes/narrow-storage.js';
import { multipliesInPairs } from './paired-weights.js';
import type { Places } from './places.js';

type WeightsLayout = typeof matmulWeightsLayout;

export class ContractionEmitter {
  constructor(
    private readonly program: ProgramBuilder,
    private readonly places: Places,
    private readonly narrow: NarrowStorage,
    private readonly sizesVary: boolean,
  ) {}

  /** `value` is an expression over the axes of `dst`, in which `RESULT` is the node. */
  emit(node: Node, dst: View, value: Expression): void {
    const { program } = this;
    const { op, inputs } = node;
    const src = this.places.viewOf(inputs[0]);
    const [ofSource, ofWeights] = (('parameters' in op && op.parameters) || []).map((positions) =>
      (positions.scales ?? positions.zeroPoints)
        ? mapQuantization(positions, (at) => this.parameterOf(inputs[at], op.kind === 'matmul'))
        : undefined,
    );
    const attributes = { src: ofSource, weights: ofWeights };
    if (op.kind === 'deconvolution') {
      const weights = this.weightsOf(inputs[1], src, convolutionWeightsLayout);
      lowerDeconvolution(program, { src, weights, window: op.window, dst, value, attributes });
    } else if (op.kind === 'convolution') {
      this.emitConvolution(node, { src, window: op.window, dst, value }, attributes);
    } else {
      const [weights, chosen] = this.directWeightsOf(node, src, matmulWeightsLayout, attributes);
      lowerMatmul(program, src, weights, dst, value, chosen);
    }
  }

  /** Packed, if they are a constant. */
  weightsOf(node: Node, src: View, layoutFor: WeightsLayout, winograd?: WinogradTile): View {
    const { places } = this;
    if (!places.isPackable(node)) return places.viewOf(node);
    const { engine } = this.program;
    const packing = packingOf(engine, src.dtype, this.packedTypeOf(node, src), this.program.fpmath);
    const packed = layoutFor(engine, node.shape as Shape, packing);
    return places.packed(node, { packed, winograd });
  }

  private emitConvolution(node: Node, operands: Omit<Convolution, 'weights'>, attributes: FactorAttributes): void {
    const { src, window, dst } = operands;
    const { program, places } = this;
    const { capabilities } = program.engine;
    const [, weights] = node.inputs;
    const isFloat = src.dtype === 'f32' && weights.dtype === 'f32' && !attributes.weights?.scales;
    const isPlain = !attributes.src && !attributes.weights;
    const isOnGpu = capabilities.schedule !== 'vector';
    const spread =
      (isFloat || (isOnGpu && scalarTypeOf(src.dtype) === 'f32')) &&
      isPlain &&
      planFewOutputs(capabilities, weights.shape, window);
    if (spread) {
      const given = isOnGpu ? this.weightsOf(weights, src, convolutionWeightsLayout) : places.viewOf(weights);
      lowerFewOutputs(program, spread, { ...operands, weights: given });
      return;
    }
    const isHalf = weights.dtype === 'f16' && isPlain && (src.dtype === 'f32' || src.dtype === 'f16');
    const plan =
      (isFloat || isHalf) && places.isPackable(weights) && planWinograd(capabilities, weights.shape, window, dst.shape);
    if (plan) {
      const transformed = plan.outputs
        ? this.weightsOf(weights, src, convolutionWeightsLayout)
        : this.weightsOf(weights, src, (engine, shape) => winogradWeightsLayout(engine, plan.tile, shape), plan.tile);
      lowerWinograd(program, plan, { ...operands, weights: transformed });
      return;
    }
    const dtype = this.packedTypeOf(weights, src);
    const mayFold = isPlain && places.isPackable(weights) && this.isMultipliedAs(src, dtype);
    const folding = mayFold && planFolding(capabilities, dtype, weights.shape, window);
    if (folding) {
      const folded = this.weightsOf(weights, src, (_, shape) => foldedWeightsLayout(folding, shape));
      lowerFoldedConvolution(program, folding, { ...operands, weights: folded });
      return;
    }
    // A grouped convolution loads vectors of channels at every tap, which repays a copy.
    const source = weights.shape[0] === 1 ? src : withChannelsLast(program, src);
    const [packed, chosen] = this.directWeightsOf(node, src, convolutionWeightsLayout, attributes);
    lowerConvolution(program, { ...operands, src: source, weights: packed, attributes: chosen });
  }

  /** The weights of a contraction that takes its terms one by one, or in pairs; and the attributes that say which. */
  private directWeightsOf(
    node: Node,
    src: View,
    layoutFor: WeightsLayout,
    attributes: FactorAttributes,
  ): [View, FactorAttributes] {
    const { places } = this;
    const { engine } = this.program;
    const [, weights] = node.inputs;
    // Pairs copy the rows a vector of steps at a time. A convolution puts all but a few channels last by itself.
    const hasRows =
      node.op.kind === 'matmul' ? src.strides.at(-1) === 1 : extent.typical(weights.shape[2]) > FEW_CHANNELS;
    const mayPair = src.dtype === 'f32' && hasRows && places.isPackable(weights);
    if (!mayPair || !multipliesInPairs(node, engine.capabilities, this.sizesVary)) {
      return [this.weightsOf(weights, src, layoutFor), attributes];
    }
    const balanced = places.packed(weights, { packed: layoutFor(engine, weights.shape as Shape), isBalanced: true });
    return [balanced, { weights: { ...attributes.weights, isBalanced: true } }];
  }

  /** A GPU rounds an f32 source as it loads it, where a CPU would need a copy. */
  private isMultipliedAs(src: View, dtype: DataType): boolean {
    const { fpmath, engine } = this.program;
    const isRounded = fpmath !== 'strict' && dtype === this.narrow.dtype && engine.capabilities.schedule !== 'vector';
    return src.dtype === dtype || (src.dtype === 'f32' && isRounded);
  }

  private packedTypeOf({ dtype }: Node, src: View): DataType {
    const rounded = this.program.fpmath !== 'strict' && dtype === 'f32' && this.narrow.dtype;
    return rounded && this.isMultipliedAs(src, rounded) ? rounded : dtype;
  }

  /** A matrix's scales for groups often run along the sum, and would be gathered for each vector of columns. */
  private parameterOf(node: Node, isOfMatrix: boolean): View {
    const { places } = this;
    const { dtype, shape, strides } = places.of(node);
    if (!isOfMatrix || shape.at(-1) === 1 || strides.at(-1) === 1 || !places.isPackable(node))
      return places.viewOf(node);
    return places.packed(node, { packed: MemoryDescriptor.from({ shape: shape as Shape, dtype }) });
  }
}
