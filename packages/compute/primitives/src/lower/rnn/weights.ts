// The layouts in which the two directions read a network's weights, and what their products mean.
import type { DataType, Engine, MemoryDescriptor, Shape } from '@tsdnn/core';
import { apply, constant, type Expression, RESULT } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { permute, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerMap, readFloat } from '../elementwise.js';
import { lowerMatmul, matmulWeightsLayout } from '../matmul.js';
import { copyIn, withoutBlocks } from '../reorder.js';
import { packedLayout, packingOf } from '../weights.js';
import { at, GATE, part, type RnnQuantization, spread } from './network.js';

/** From [L, D, I, G, H] to a matrix [I, H] for each layer, direction and gate, and back. */
const GATES_FIRST = [0, 1, 3, 2, 4];

/** The axis of the input channels, in weights of either rank. */
const INPUT = 2;

/** Weights that more rows than this multiply are worth packing in each run. */
const ROWS_WORTH_PACKING = 16;

/** `shape` is [L, D, I, G, H], or [L, D, H, C] for a projection. `source` is the type that they multiply. */
export function rnnWeightsLayout(engine: Engine, source: DataType, shape: Shape, dtype: DataType): MemoryDescriptor {
  const packing = packingOf(engine, source, dtype);
  if (shape.length < GATES_FIRST.length) return matmulWeightsLayout(engine, shape, packing);
  const matrices = GATES_FIRST.map((axis) => shape[axis]);
  return matmulWeightsLayout(engine, matrices, packing).permute(GATES_FIRST);
}

/** The backward direction sums over the gates and their channels, in f32. */
export function rnnBackwardWeightsLayout(engine: Engine, shape: Shape): MemoryDescriptor {
  return packedLayout(engine, shape, [...shape.keys()], INPUT);
}

/** Weights of either rank as [L, D, G, I, H]. */
export function asMatrices(weights: View): View {
  if (weights.shape.length === GATES_FIRST.length) return permute(weights, GATES_FIRST);
  const blocks = weights.blocks.map(({ axis, size }) => ({ axis: axis < INPUT ? axis : axis + 1, size }));
  return { ...spread(weights, GATES_FIRST.length, [0, 1, 3, 4]), blocks };
}

function hasLayout(view: View, { dtype, offset, strides, blocks }: MemoryDescriptor): boolean {
  const describe = (...parts: unknown[]): string => JSON.stringify(parts);
  return describe(view.dtype, view.offset, view.strides, view.blocks) === describe(dtype, offset, strides, blocks);
}

function inLayout(program: ProgramBuilder, view: View, layout: MemoryDescriptor): View {
  return hasLayout(view, layout) ? view : copyIn(program, view, layout);
}

/** Weights as matrices [L, D, G, I, H] that no product inside a loop has to copy. `rows` multiply each of them. */
export function forwardMatrices(program: ProgramBuilder, source: DataType, weights: View, rows: Extent): View {
  const packed = rnnWeightsLayout(program.engine, source, weights.shape.map(extent.concrete), weights.dtype);
  const packs = extent.typical(rows) > ROWS_WORTH_PACKING || hasLayout(weights, packed);
  return asMatrices(packs ? inLayout(program, weights, packed) : withoutBlocks(program, weights));
}

/** Weights as transposed matrices [L, D, G, H, I], in which the rows of neighbouring gates follow on evenly. */
export function backwardMatrices(program: ProgramBuilder, weights: View): View {
  const packed = rnnBackwardWeightsLayout(program.engine, weights.shape.map(extent.concrete));
  return permute(asMatrices(inLayout(program, weights, packed)), [0, 1, 2, 4, 3]);
}

/** The real value of `RESULT` over `space`, in a product with the gates of one layer from `gate` on. */
export type ProductReader = (space: readonly Extent[], layer: Extent, gate: number, count: number) => Expression;

/**
 * Integer weights are `real * scales`, which broadcast to [G, H]. The data's shift adds a multiple of the sums of the
 * weights' columns to each product, which one more product finds.
 */
export function quantizedProducts(
  program: ProgramBuilder,
  matrices: View,
  scales: View,
  { scale, shift }: RnnQuantization,
): ProductReader {
  const [layers, directions, gates, depth, columns] = matrices.shape;
  const excess = program.temporary('f32', [layers, directions, gates, 1, columns]);
  if (shift !== 0) {
    const ones = program.temporary('u8', [1, depth]);
    lowerMap(program, ones, constant(1));
    lowerMatmul(program, ones, matrices, excess, apply('mul', [RESULT, shift]));
  }
  const byGate = spread(scales, 3, [0, 2].slice(2 - scales.shape.length));
  return (space, layer, gate, count) => {
    const own = (view: View): Expression =>
      readFloat(view.shape.at(GATE) === 1 ? view : part(view, GATE, gate, count), space);
    const sum = shift === 0 ? RESULT : apply('sub', [RESULT, own(at(excess, layer))]);
    return apply('div', [sum, apply('mul', [own(byGate), scale])]);
  };
}
