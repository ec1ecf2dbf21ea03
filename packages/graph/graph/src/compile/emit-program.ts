// Adds a problem to the program for each kernel, and the few copies that the layouts could not avoid.

import { type DataType, MemoryDescriptor, type MemoryStorage } from '@tsdnn/core';
import {
  axesOf,
  convolutionWeightsLayout,
  denseLayout,
  type Expression,
  type FactorAttributes,
  foldedWeightsLayout,
  type Layout,
  linear,
  locate,
  lowerConvolution,
  lowerDeconvolution,
  lowerFewOutputs,
  lowerFoldedConvolution,
  lowerMap,
  lowerMatmul,
  lowerPooling,
  lowerReorder,
  lowerWinograd,
  mapQuantization,
  matmulWeightsLayout,
  orderOf,
  type ProgramBuffer,
  type ProgramBuilder,
  packingOf,
  planFewOutputs,
  planFolding,
  planWinograd,
  slice,
  type View,
  viewOf,
  type Window,
  type WinogradTile,
  winogradWeightsLayout,
  withChannelsLast,
} from '@tsdnn/primitives/lowering';
import { coversBuffer, ownCoordinates, remapLayout, sameLayout } from '../nodes/coordinates.js';
import { isEmpty, piecesOf } from '../nodes/create.js';
import { type Constant, isView, type Node, typicalCount } from '../nodes/node.js';
import { innermostAxis, layoutOfView } from '../passes/choose-layouts.js';
import type { Fusion } from '../passes/fuse.js';
import type { KernelGroup } from '../passes/kernel-group.js';
import { mayRoundFactors, type NarrowStorage } from '../passes/narrow-storage.js';
import { looksUpAlong, resizesOf } from '../passes/vector-axes.js';
import type { ConstantStore } from './constant-store.js';
import { ExpressionBuilder, literalExpression, type StoredNodes } from './expressions.js';
import type { Packing } from './packer.js';
import { multipliesInPairs } from './paired-weights.js';

/** A constant has no buffer until a kernel says in which form it reads it. */
type ConstantPlace = Layout & { readonly constant: Constant };

type Place = View | ConstantPlace;

/** An error from a kernel can only be about a lookup, so those come first. */
function labelOf({ root, members, anchor }: KernelGroup): string {
  const ordered = [...members].reverse();
  const lookups = ordered.filter(({ op }) => op.kind === 'gather').map(({ label }) => label);
  if (lookups.length > 0) return [...new Set(lookups)].join(' or ');
  return (anchor?.node ?? ordered.find(({ op }) => op.kind === 'reduce') ?? root).label as string;
}

/** The ops that the nodes came from, producers first. */
function partsOf(members: Iterable<Node>): string[] {
  return [...new Set([...members].reverse().map(({ label }) => label as string))];
}

export class ProgramEmitter implements StoredNodes {
  private readonly places = new Map<Node, Place>();
  private readonly buffers = new Map<MemoryStorage, ProgramBuffer>();

  constructor(
    private readonly program: ProgramBuilder,
    private readonly constants: ConstantStore,
    private readonly inputs: readonly ProgramBuffer[],
    private readonly fusion: Fusion,
    private readonly destinations: ReadonlyMap<Node, View>,
    private readonly narrow: NarrowStorage,
    private readonly packedInput: (slot: number, packing: Packing) => ProgramBuffer,
    private readonly sizesVary: boolean,
  ) {}

  has(node: Node): boolean {
    return this.places.has(node);
  }

  viewOf(node: Node): View {
    const place = this.places.get(node) as Place;
    return 'constant' in place ? viewOf(this.formOf(place.constant), place) : place;
  }

  /** Nodes come in their sorted order. */
  emit(node: Node): void {
    if (!this.fusion.stored.has(node) || this.fusion.groups.get(node)?.host) return;
    this.program.label = node.label as string;
    this.program.parts = partsOf(this.fusion.groups.get(node)?.members ?? [node]);
    const anchor = this.fusion.groups.get(node)?.anchor?.node;
    this.program.fpmath = !anchor || mayRoundFactors(anchor) ? this.narrow.fpmath : 'strict';
    this.places.set(node, this.place(node));
  }

  /** Copies a node to `destination`, unless it was written there. */
  deliver(node: Node, destination: View): void {
    if (isEmpty(node.shape)) return;
    const place = this.places.get(node);
    if (place && 'buffer' in place && place.buffer === destination.buffer && sameLayout(place, destination)) return;
    const literal = literalExpression(node);
    if (literal) lowerMap(this.program, destination, literal);
    else lowerReorder(this.program, this.viewOf(node), destination);
  }

  private place(node: Node): Place {
    const { op, inputs, dtype, shape } = node;
    if (op.kind === 'input') {
      const { slot, descriptor, isConstant } = op;
      const { buffer, ...layout } = viewOf(this.inputs[slot], descriptor ?? denseLayout(dtype, shape));
      if (!descriptor?.isDense || !isConstant) return { ...layout, buffer };
      const { elementCount: count, byteLength } = descriptor;
      return { ...layout, constant: { count, byteLength, shared: false, bytes: undefined, slot } };
    }
    if (op.kind === 'constant') return { ...denseLayout(dtype, shape), constant: op.constant };
    if (isView(node)) return layoutOfView(node, this.places.get(inputs[0]) as Place) ?? this.copyForReshape(node);
    const destination = this.destinations.get(node) as View;
    if (op.kind === 'concat') {
      for (const { piece, start } of piecesOf(node, op.axis)) {
        this.deliver(piece, slice(destination, op.axis, start, piece.shape[op.axis]));
      }
    } else if (op.kind === 'lowered') {
      if (op.updates) this.deliver(inputs[0], destination);
      const views = inputs.map((input, at) => {
        const layoutFor = op.layouts?.[at];
        return layoutFor ? this.weightsOf(input, destination, layoutFor) : this.viewOf(input);
      });
      op.lower(this.program, views, destination);
    } else {
      this.emitKernel(this.fusion.groups.get(node) as KernelGroup, destination);
    }
    return destination;
  }

  private copyForReshape(node: Node): View {
    const [source] = node.inputs;
    const offered = this.destinations.get(node);
    const through = offered && layoutOfView({ ...node, shape: source.shape }, offered);
    const copy = through ?? this.program.temporary(source.dtype, source.shape);
    this.deliver(source, copy);
    return through ? offered : viewOf(copy.buffer, denseLayout(node.dtype, node.shape));
  }

  private emitKernel(group: KernelGroup, destination: View): void {
    const { program } = this;
    const { root, space, reduced, anchor } = group;
    program.label = labelOf(group);
    if (!anchor) {
      const builder = new ExpressionBuilder(group, space, this.sourcesFor(group, destination));
      const stores = [root, ...group.riders].map((node) => {
        const coordinates = ownCoordinates(node.shape, space.length);
        const view = node === root ? destination : (this.destinations.get(node) as View);
        return { value: builder.valueAt(node, coordinates), target: locate(view, space, coordinates) };
      });
      for (const rider of group.riders) this.places.set(rider, this.destinations.get(rider) as View);
      program.add({ family: reduced.length > 0 ? 'reduce' : 'map', axes: axesOf(space, reduced), stores });
      return;
    }
    // The families take an epilogue over the anchor's own axes.
    const { op, inputs, shape } = anchor.node;
    const coordinates = root.shape.map((_, axis) => linear(shape.length, { [anchor.axes.indexOf(axis)]: 1 }));
    const value = new ExpressionBuilder(group, shape, this).valueAt(root, coordinates);
    const dst = remapLayout(destination, shape, coordinates);
    const src = this.viewOf(inputs[0]);
    if (op.kind === 'pooling') {
      lowerPooling(program, op.algorithm, src, op.window, dst, value);
      return;
    }
    const [ofSource, ofWeights] = (('parameters' in op && op.parameters) || []).map((positions) =>
      (positions.scales ?? positions.zeroPoints)
        ? mapQuantization(positions, (at) => this.parameterOf(inputs[at], op.kind === 'matmul'))
        : undefined,
    );
    const attributes = { src: ofSource, weights: ofWeights };
    if (op.kind === 'deconvolution') {
      const weights = this.weightsOf(inputs[1], src, convolutionWeightsLayout);
      lowerDeconvolution(program, src, weights, op.window, dst, value, attributes);
    } else if (op.kind === 'convolution') {
      this.emitConvolution(anchor.node, src, op.window, dst, value, attributes);
    } else if (this.takesPairs(anchor.node, src)) {
      const weights = this.balancedWeightsOf(inputs[1], matmulWeightsLayout);
      lowerMatmul(program, src, weights, dst, value, { weights: { isBalanced: true } });
    } else {
      lowerMatmul(program, src, this.weightsOf(inputs[1], src, matmulWeightsLayout), dst, value, attributes);
    }
  }

  /** On a CPU, a resize reads a copy of its smaller source in the destination's order, rather than gather every vector. */
  private sourcesFor(group: KernelGroup, destination: View): StoredNodes {
    const { program } = this;
    const copies = new Map<Node, View>();
    for (const resize of program.engine.capabilities.schedule === 'vector' ? resizesOf(group) : []) {
      const [[source], axis] = [resize.inputs, innermostAxis(destination)];
      const grows = typicalCount(source.shape) < typicalCount(resize.shape);
      if (!grows || copies.has(source) || looksUpAlong(resize, axis) || source.shape.at(axis) === 1) continue;
      const view = this.viewOf(source);
      if (innermostAxis(view) === axis) continue;
      const copy = program.temporary(view.dtype, view.shape, orderOf(destination));
      lowerReorder(program, view, copy);
      copies.set(source, copy);
    }
    return { has: (node) => this.has(node), viewOf: (node) => copies.get(node) ?? this.viewOf(node) };
  }

  private emitConvolution(
    node: Node,
    src: View,
    window: Window,
    dst: View,
    value: Expression,
    attributes: FactorAttributes,
  ): void {
    const { program } = this;
    const [, weights] = node.inputs;
    const isPlain = src.dtype === 'f32' && weights.dtype === 'f32' && !attributes.weights?.scales;
    const spread =
      isPlain &&
      !attributes.src &&
      !attributes.weights &&
      planFewOutputs(program.engine.capabilities, weights.shape, window);
    if (spread) {
      lowerFewOutputs(program, spread, src, this.viewOf(weights), window, dst, value);
      return;
    }
    const plan =
      isPlain &&
      this.isPackable(weights) &&
      planWinograd(program.engine.capabilities, weights.shape, window, dst.shape);
    if (plan) {
      const transformed = plan.outputs
        ? this.weightsOf(weights, src, convolutionWeightsLayout)
        : this.weightsOf(weights, src, (engine, shape) => winogradWeightsLayout(engine, plan.tile, shape), plan.tile);
      lowerWinograd(program, plan, src, transformed, window, dst, value);
      return;
    }
    const dtype = this.packedTypeOf(weights, src);
    const mayFold =
      !attributes.src && !attributes.weights && this.isPackable(weights) && this.isMultipliedAs(src, dtype);
    const folding = mayFold && planFolding(program.engine.capabilities, dtype, weights.shape, window);
    if (folding) {
      const folded = this.weightsOf(weights, src, (_, shape) => foldedWeightsLayout(folding, shape));
      lowerFoldedConvolution(program, folding, src, folded, window, dst, value);
      return;
    }
    if (this.takesPairs(node, src)) {
      const balanced = this.balancedWeightsOf(weights, convolutionWeightsLayout);
      lowerConvolution(program, src, balanced, window, dst, value, {
        weights: { ...attributes.weights, isBalanced: true },
      });
      return;
    }
    // A grouped convolution loads vectors of channels at every tap, which repays a copy.
    const source = weights.shape[0] === 1 ? src : withChannelsLast(program, src);
    lowerConvolution(
      program,
      source,
      this.weightsOf(weights, src, convolutionWeightsLayout),
      window,
      dst,
      value,
      attributes,
    );
  }

  private takesPairs(node: Node, src: View): boolean {
    const { capabilities } = this.program.engine;
    return (
      src.dtype === 'f32' && multipliesInPairs(node, capabilities, this.sizesVary) && this.isPackable(node.inputs[1])
    );
  }

  private balancedWeightsOf(node: Node, layoutFor: typeof matmulWeightsLayout): View {
    const { constant, ...plain } = this.places.get(node) as ConstantPlace;
    const packed = layoutFor(this.program.engine, plain.shape as number[]);
    return viewOf(this.formOf(constant, { plain, packed, isBalanced: true }), packed);
  }

  private isPackable(node: Node): boolean {
    const place = this.places.get(node) as Place;
    return 'constant' in place && coversBuffer(place, place.constant.count);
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
    const { dtype, shape, strides } = this.places.get(node) as Place;
    if (!isOfMatrix || shape.at(-1) === 1 || strides.at(-1) === 1 || !this.isPackable(node)) return this.viewOf(node);
    const { constant, ...plain } = this.places.get(node) as ConstantPlace;
    const packed = MemoryDescriptor.from({ shape: shape as number[], dtype });
    return viewOf(this.formOf(constant, { plain, packed }), packed);
  }

  private weightsOf(node: Node, src: View, layoutFor: typeof matmulWeightsLayout, winograd?: WinogradTile): View {
    if (!this.isPackable(node)) return this.viewOf(node);
    const { constant, ...plain } = this.places.get(node) as ConstantPlace;
    const { engine } = this.program;
    const dtype = this.packedTypeOf(node, src);
    const packed = layoutFor(engine, plain.shape as number[], packingOf(engine, src.dtype, dtype));
    return viewOf(this.formOf(constant, { plain, packed, winograd }), packed);
  }

  private formOf(constant: Constant, packing?: Packing): ProgramBuffer {
    if (constant.slot === undefined) return this.bufferOf(this.constants.request(constant, packing));
    return packing ? this.packedInput(constant.slot, packing) : this.inputs[constant.slot];
  }

  private bufferOf(storage: MemoryStorage): ProgramBuffer {
    const buffer = this.buffers.get(storage) ?? this.program.constant(storage);
    this.buffers.set(storage, buffer);
    return buffer;
  }
}
