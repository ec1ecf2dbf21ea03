// Importers of the com.microsoft ops whose weights have a few bits each, and a scale for each block.
import { elementCount, InvalidModelError, UnimplementedError } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  cast,
  checkAxis,
  checkRank,
  constantNode,
  FLOAT_TYPES,
  floats,
  indices,
  map,
  type Node,
  type OperandDefinition,
  optional,
  reshape,
  type Sizes,
  slice,
  take,
} from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { biased } from './layers.js';
import { expectShape, flat, misfit, mul, ofOwnType, reversed, sub } from './nodes.js';
import { forEachElement } from './quantization.js';

const BYTE_BITS = 8;

/** What the codes of MatMulBnb4 stand for, by its `quant_type`: 4-bit floats, and quantiles of the normal distribution. */
const CODE_BOOKS = [
  [0, 1 / 192, 2 / 3, 1, 1 / 3, 1 / 2, 1 / 6, 1 / 4, -0, -1 / 192, -2 / 3, -1, -1 / 3, -1 / 2, -1 / 6, -1 / 4],
  [
    -1, -0.6961928, -0.52507305, -0.39491749, -0.28444138, -0.18477343, -0.09105004, 0, 0.0795803, 0.1609302, 0.2461123,
    0.33791524, 0.44070983, 0.562617, 0.72295684, 1,
  ],
];

function bytes(name: string): OperandDefinition {
  return { name, types: ['u8'], ownType: true };
}

function widthOf(node: OnnxNode): number {
  const bits = node.size('bits', 4);
  return [2, 4, 8].includes(bits) ? bits : node.refuse(`a width of ${bits} bits`);
}

/** The fields of each byte as f32, along a new last axis and from the low bits on. */
function fieldsOf(packed: Node, bits: number): Node {
  const factors = Float32Array.from({ length: BYTE_BITS / bits }, (_, field) => 2 ** (-bits * field));
  const wide = reshape(cast(packed, 'f32'), [...packed.shape, 1]);
  const shifted = map('floor', [mul(wide, constantNode('f32', [factors.length], factors))]);
  return sub(shifted, mul(map('floor', [mul(shifted, 2 ** -bits)]), 2 ** bits));
}

/** The f32 numbers of `shape`, whose rows each start a byte. */
function unpacked(name: string, packed: Node, bits: number, shape: Sizes): Node {
  const [last, perByte] = [shape.length - 1, BYTE_BITS / bits];
  const rowBytes = extent.ceilDivide(shape[last], perByte);
  const fields = fieldsOf(withShape(name, packed, shape.with(last, rowBytes)), bits);
  return slice(reshape(fields, shape.with(last, extent.multiply(rowBytes, perByte))), last, 0, shape[last]);
}

/** Quantisers differ in the shapes that they give the same elements. */
function withShape(name: string, x: Node, shape: Sizes): Node {
  if (extent.same(extent.product(x.shape), extent.product(shape))) return reshape(x, shape);
  throw misfit(name, x, `${extent.product(shape)} elements`);
}

/** The weights of MatMulNBits are [columns, blocks, bytes of a block]. */
interface Blocking {
  readonly columns: number;
  readonly blocks: number;
  readonly block: number;
  readonly bits: number;
}

function firstColumns(node: OnnxNode, rows: Value, count: number, length: number): Value {
  return count === length ? rows : node.op('slice', [rows, [0], [count], [1]]);
}

/** [columns, blocks * block]. The weights stay as they are, and products decode them. */
function storedWeights(node: OnnxNode, { columns, blocks, block, bits }: Blocking): Value {
  const rowsOf = (at: number, length: number): Value => {
    const given = node.scope.tensorOf(node.input(at));
    if (given?.dtype !== 'u8') return node.refuse(`an input ${at + 1} other than constant bytes`);
    const rowBytes = Math.ceil((length * bits) / BYTE_BITS);
    if (elementCount(given.shape) !== columns * rowBytes) {
      throw new InvalidModelError(
        `${node.label}: expected ${columns * rowBytes} bytes in input ${at + 1}, got ${elementCount(given.shape)}`,
      );
    }
    const shape = [columns, (rowBytes * BYTE_BITS) / bits];
    return firstColumns(
      node,
      node.scope.constant({ ...given, shape, dtype: bits === 4 ? 'u4' : 'u8' }),
      length,
      shape[1],
    );
  };
  const zeroPoints = node.inputs[3] ? rowsOf(3, blocks) : 2 ** (bits - 1);
  const scales = node.op('reshape', [node.input(2), [columns, blocks]]);
  return node.op('dequantize', [rowsOf(1, blocks * block), scales, zeroPoints]);
}

/** The same for the forms that products cannot decode. Constants are decoded once. */
function decodedWeights(node: OnnxNode, { columns, blocks, block, bits }: Blocking): Value {
  const lower = ([packed, scales, zeroPoints]: readonly Node[]): Node => {
    const perBlock = (name: string, given: Node): Node =>
      withShape(name, given.dtype === 'u8' ? unpacked(name, given, bits, [columns, blocks]) : given, [
        columns,
        blocks,
        1,
      ]);
    const centered = sub(
      unpacked('B', packed, bits, [columns, blocks, block]),
      zeroPoints ? perBlock('zero_points', zeroPoints) : 2 ** (bits - 1),
    );
    return reshape(mul(centered, perBlock('scales', scales)), [columns, blocks * block]);
  };
  const schema = [bytes('B'), floats('scales'), optional({ ...bytes('zero_points'), types: ['u8', ...FLOAT_TYPES] })];
  return node.lower(schema, lower, { operands: node.inputs.slice(1, 4), types: [node.input(0).dtype] })[0];
}

function matmulNBits(node: OnnxNode): Value {
  node.ignore('accuracy_level');
  if (node.inputs[4]) node.refuse('g_idx');
  const [depth, block, bits] = [node.size('K'), node.size('block_size'), widthOf(node)];
  const blocking = { columns: node.size('N'), blocks: Math.ceil(depth / block), block, bits };
  const staysStored = bits >= 4 && (node.inputs[3]?.dtype ?? 'u8') === 'u8';
  const rows = (staysStored ? storedWeights : decodedWeights)(node, blocking);
  const weights = node.op('transpose', [firstColumns(node, rows, depth, blocking.blocks * block)]);
  return biased(node, node.op('matmul', [node.input(0), weights]), node.inputs[5]);
}

/** The weights are one run of codes, with the first in a byte's high bits. Constants are decoded once. */
function matmulBnb4(node: OnnxNode): Value {
  node.ignore('training_mode');
  const [columns, depth, block] = ['N', 'K', 'block_size'].map((name) => node.size(name));
  const book = CODE_BOOKS[node.size('quant_type', undefined, 0)] ?? node.refuse('this quant_type');
  if (!node.flag('transB', true)) node.refuse('transB = 0');
  const lower = ([packed, scales]: readonly Node[]): Node => {
    const count = columns * depth;
    const pairs = reversed(fieldsOf(withShape('B', packed, [Math.ceil(count / 2)]), 4), 1);
    const values = take(
      constantNode('f32', [book.length], Float32Array.from(book)),
      cast(slice(flat(pairs), 0, 0, count), 's32'),
    );
    const factors = forEachElement(withShape('absmax', scales, [Math.ceil(count / block)]), 0, count, block);
    return reshape(mul(values, factors), [columns, depth]);
  };
  const [rows] = node.lower([bytes('B'), floats('absmax')], lower, {
    operands: node.inputs.slice(1),
    types: [node.input(0).dtype],
  });
  return node.op('matmul', [node.input(0), node.op('transpose', [rows])]);
}

/** Only the slices that are picked are decoded. Bytes hold several elements along the last axis. */
function gatherBlocks(node: OnnxNode): Value[] {
  const [gatherAxis, blockAxis] = [node.integer('gather_axis') ?? 0, node.integer('quantize_axis') ?? 1];
  const [block, bits] = [node.size('block_size', 128), widthOf(node)];
  const lower = ([data, at, scales, zeroPoints]: readonly Node[]): Node => {
    checkRank('data', data, 2);
    const [rank, isPacked] = [data.shape.length, data.dtype === 'u8'];
    const [axis, cut] = [checkAxis('gather_axis', gatherAxis, rank), checkAxis('quantize_axis', blockAxis, rank)];
    if (axis === cut || (isPacked && axis === rank - 1)) {
      throw new UnimplementedError('picking along the axis of the blocks or the bytes is not supported');
    }
    const shape = data.shape.with(-1, extent.multiply(data.shape[rank - 1], isPacked ? BYTE_BITS / bits : 1));
    const blocked = shape.with(cut, extent.ceilDivide(shape[cut], block));
    const picked = (name: string, given: Node, sizes: Sizes): Node => {
      if (given.dtype !== 'u8') return cast(take(expectShape(name, given, sizes), at, axis), 'f32');
      const rows = expectShape(name, given, sizes.with(-1, extent.ceilDivide(sizes[rank - 1], BYTE_BITS / bits)));
      return unpacked(name, take(rows, at, axis), bits, sizes.toSpliced(axis, 1, ...at.shape));
    };
    const parameter = (name: string, given: Node): Node =>
      forEachElement(picked(name, given, blocked), cut < axis ? cut : cut + at.shape.length - 1, shape[cut], block);
    const center = zeroPoints ? parameter('zero_points', zeroPoints) : isPacked ? 2 ** (bits - 1) : 0;
    return mul(sub(picked('data', data, shape), center), parameter('scales', scales));
  };
  const codes = (name: string): OperandDefinition => ({ name, types: ['u8', 'u4', 's4'] });
  const schema = [codes('data'), indices('indices'), ofOwnType(floats('scales')), optional(codes('zero_points'))];
  return node.lower(schema, lower, { types: [node.input(2).dtype], keepsTypes: true });
}

export const BLOCK_WEIGHT_IMPORTERS: Importers = {
  GatherBlockQuantized: gatherBlocks,
  MatMulBnb4: matmulBnb4,
  MatMulNBits: matmulNBits,
};
