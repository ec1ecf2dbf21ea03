// Adds a problem to the program for each kernel, and the few copies that the layouts could not avoid.
import {
  axesOf,
  denseLayout,
  linear,
  locate,
  lowerMap,
  lowerPooling,
  lowerReorder,
  type ProgramBuilder,
  slice,
  type View,
  viewOf,
} from '@tsdnn/primitives/lowering';
import { ownCoordinates, remapLayout, sameLayout } from '../nodes/coordinates.js';
import { isEmpty, piecesOf } from '../nodes/create.js';
import { isView, type Node } from '../nodes/node.js';
import { layoutOfView } from '../passes/choose-layouts.js';
import type { Fusion } from '../passes/fuse.js';
import type { KernelGroup } from '../passes/kernel-group.js';
import { mayRoundFactors, type NarrowStorage } from '../passes/narrow-storage.js';
import { ContractionEmitter } from './emit-contractions.js';
import { ExpressionBuilder, literalExpression } from './expressions.js';
import type { Place, Places } from './places.js';
import { TurnedSources } from './turned-sources.js';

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

export class ProgramEmitter {
  private readonly contractions: ContractionEmitter;
  private readonly turned: TurnedSources;

  constructor(
    private readonly program: ProgramBuilder,
    private readonly places: Places,
    private readonly fusion: Fusion,
    private readonly destinations: ReadonlyMap<Node, View>,
    private readonly narrow: NarrowStorage,
    sizesVary: boolean,
  ) {
    this.contractions = new ContractionEmitter(program, places, narrow, sizesVary);
    this.turned = new TurnedSources(program, places);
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
    const place = this.places.has(node) && this.places.of(node);
    if (place && 'buffer' in place && place.buffer === destination.buffer && sameLayout(place, destination)) return;
    const literal = literalExpression(node);
    if (literal) lowerMap(this.program, destination, literal);
    else lowerReorder(this.program, this.places.viewOf(node), destination);
  }

  private place(node: Node): Place {
    const { op, inputs, dtype, shape } = node;
    if (op.kind === 'input') {
      const { slot, descriptor, isConstant } = op;
      const { buffer, ...layout } = viewOf(this.places.inputs[slot], descriptor ?? denseLayout(dtype, shape));
      if (!descriptor?.isDense || !isConstant) return { ...layout, buffer };
      const { elementCount: count, byteLength } = descriptor;
      return { ...layout, constant: { count, byteLength, shared: false, bytes: undefined, slot } };
    }
    if (op.kind === 'constant') return { ...denseLayout(dtype, shape), constant: op.constant };
    if (isView(node)) return layoutOfView(node, this.places.of(inputs[0])) ?? this.copyForReshape(node);
    const destination = this.destinations.get(node) as View;
    if (op.kind === 'concat') {
      for (const { piece, start } of piecesOf(node, op.axis)) {
        this.deliver(piece, slice(destination, op.axis, start, piece.shape[op.axis]));
      }
    } else if (op.kind === 'lowered') {
      if (op.updates) this.deliver(inputs[0], destination);
      const views = inputs.map((input, at) => {
        const layoutFor = op.layouts?.[at];
        return layoutFor ? this.contractions.weightsOf(input, destination, layoutFor) : this.places.viewOf(input);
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
      const builder = new ExpressionBuilder(group, space, this.turned.forResizes(group, destination));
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
    const value = new ExpressionBuilder(group, shape, this.turned.forEpilogue(anchor.node)).valueAt(root, coordinates);
    const dst = remapLayout(destination, shape, coordinates);
    if (op.kind === 'pooling')
      lowerPooling(program, op.algorithm, this.places.viewOf(inputs[0]), op.window, dst, value);
    else this.contractions.emit(anchor.node, dst, value);
  }
}
