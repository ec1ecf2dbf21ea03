// A kernel that would have to gather every vector of a source reads a copy of it in another order of axes.
import {
  type Expression,
  type Linear,
  lowerReorder,
  orderOf,
  type ProgramBuilder,
  type View,
} from '@tsdnn/primitives/lowering';
import { type Node, typicalCount } from '../nodes/node.js';
import { innermostAxis } from '../passes/choose-layouts.js';
import type { KernelGroup } from '../passes/kernel-group.js';
import { CHANNEL_AXIS, looksUpAlong, resizesOf } from '../passes/vector-axes.js';
import type { StoredNodes } from './expressions.js';
import type { Places } from './places.js';

/** Fewer are gathered in about the time that one more kernel takes. */
const FEWEST_TURNED_ELEMENTS = 4096;

export class TurnedSources {
  /** By order of axes. Kernels share them, as the layers of a transformer share a bias. */
  private readonly copies = new Map<Node, Map<string, View>>();
  private readonly hasVectors: boolean;

  constructor(
    private readonly program: ProgramBuilder,
    private readonly places: Places,
  ) {
    this.hasVectors = program.engine.capabilities.schedule === 'vector';
  }

  /** For a kernel without an anchor. A resize's smaller source gets the destination's order. */
  forResizes(group: KernelGroup, destination: View): StoredNodes {
    const axis = innermostAxis(destination);
    const turned = new Map<Node, View>();
    for (const resize of resizesOf(group)) {
      const [source] = resize.inputs;
      const grows = typicalCount(source.shape) < typicalCount(resize.shape);
      if (!grows || looksUpAlong(resize, axis) || source.shape.at(axis) === 1) continue;
      if (innermostAxis(this.places.viewOf(source)) !== axis)
        turned.set(source, this.copyOf(source, orderOf(destination)));
    }
    return { has: (node) => this.places.has(node), viewOf: (node) => turned.get(node) ?? this.places.viewOf(node) };
  }

  /** For what follows `anchor` in its kernel, whose vectors run along its columns or its channels. */
  forEpilogue(anchor: Node): StoredNodes {
    if (!this.hasVectors) return this.places;
    const along = anchor.op.kind === 'matmul' ? anchor.shape.length - 1 : CHANNEL_AXIS;
    const viewOf = (node: Node, indices: readonly (Linear | Expression)[]): View => {
      const view = this.places.viewOf(node);
      const axis = indices.findIndex((index) => 'coefficients' in index && index.coefficients[along] === 1);
      const count = typicalCount(node.shape);
      const isWorthIt = count >= FEWEST_TURNED_ELEMENTS && count <= typicalCount(anchor.shape);
      const isScattered = axis >= 0 && view.strides[axis] !== 0 && view.strides[axis] !== 1;
      if (!isScattered || !isWorthIt || view.dtype !== 'f32') return view;
      return this.copyOf(node, [...orderOf(view).filter((other) => other !== axis), axis]);
    };
    return { has: (node) => this.places.has(node), viewOf };
  }

  private copyOf(node: Node, order: readonly number[]): View {
    const copies = this.copies.get(node) ?? new Map<string, View>();
    this.copies.set(node, copies);
    let copy = copies.get(String(order));
    if (!copy) {
      const view = this.places.viewOf(node);
      copy = this.program.temporary(view.dtype, view.shape, order);
      lowerReorder(this.program, view, copy);
      copies.set(String(order), copy);
    }
    return copy;
  }
}
