// Importers of the ops on sequences of tensors. A graph holds a sequence as two vectors: all its elements, and a
// directory with each tensor's rank and sizes. Where a plan knows the directory, taking a tensor out copies nothing.
import { checkInteger, type DataType, InvalidModelError } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  applyOp,
  arrayOf,
  checkAxis,
  checkSizes,
  concat,
  entriesOf,
  knownIntegers,
  MAX_PARTS,
  type Node,
  optional,
  removeAxes,
  reshape,
  type Sizes,
  scalar,
  slice,
  tensor,
} from '@tsdnn/graph/lowering';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { expectShape, filled, flat, numberOf, sizeAs } from './nodes.js';

/** A sequence is known by the value of its elements. This gives its directory. */
const directories = new WeakMap<Value, Value>();

const DIRECTORY = 'the shapes of a sequence';
const SCHEMA = [tensor('sequence'), knownIntegers(DIRECTORY)];

function sequenceOf([elements, directory]: readonly Value[]): Value {
  directories.set(elements, directory);
  return elements;
}

function vectorsOf(node: OnnxNode): [Value, Value] {
  const directory = directories.get(node.input(0));
  if (directory) return [node.input(0), directory];
  throw new InvalidModelError(`${node.label}: expected a sequence as input 1, got a tensor`);
}

/** What a branch or a loop must carry for `values`: each sequence is followed by its directory. */
export function withDirectories(values: readonly Value[]): Value[] {
  return values.flatMap((value) => [value, directories.get(value) ?? []].flat());
}

/** The reverse, where `carried` starts with what stands for values of the same kinds as `like`. */
export function withoutDirectories(like: readonly Value[], carried: readonly Value[]): Value[] {
  const rest = [...carried];
  const values = like.map((value) =>
    directories.has(value) ? sequenceOf(rest.splice(0, 2)) : (rest.shift() as Value),
  );
  return [...values, ...rest];
}

/** A tensor of a sequence, and where its elements start. */
interface Entry {
  readonly shape: Sizes;
  readonly start: Extent;
}

/** A damaged model may give any two vectors for a sequence, so they are checked against each other. */
function entriesIn(elements: Node, directory: Node): Entry[] {
  const [numbers, entries] = [entriesOf(DIRECTORY, directory), [] as Entry[]];
  let start: Extent = 0;
  for (let at = 0; at < numbers.length; ) {
    const shape = checkSizes(DIRECTORY, numbers.slice(at + 1, at + 1 + extent.concrete(numbers[at])));
    entries.push({ shape, start });
    [start, at] = [extent.add(start, extent.product(shape)), at + 1 + shape.length];
  }
  expectShape('sequence', elements, [start]);
  return entries;
}

function tensorOf(elements: Node, { shape, start }: Entry): Node {
  return reshape(slice(elements, 0, start, extent.product(shape)), shape);
}

/** The sequence of the vectors `start`, if any, and then of `tensors`. */
function appended(node: OnnxNode, start: readonly Value[], tensors: readonly Value[]): Value {
  const elements = tensors.map((own) => node.op('reshape', [own, [-1]]));
  const directory = tensors
    .map((own) => node.op('shape', [own]))
    .flatMap((shape) => [node.op('shape', [shape]), shape]);
  return sequenceOf(
    [elements, directory].map((pieces, at) => node.op('concat', [...start.slice(at, at + 1), ...pieces], { axis: 0 })),
  );
}

/** PyTorch gives a length of 1 with `keepdims` = 0, and like ONNX Runtime means the axis to go. */
function split(node: OnnxNode): Value {
  const [given, keepsAxis] = [node.integer('axis') ?? 0, node.flag('keepdims', true)];
  const piecesOf = ([x, lengths]: readonly Node[]): Node[] => {
    const axis = checkAxis('axis', given, x.shape.length);
    if (lengths?.shape.length === 1) {
      return applyOp('split', [x, lengths], { axis, parts: extent.concrete(lengths.shape[0]) });
    }
    const [size, step] = [
      extent.concrete(x.shape[axis]),
      lengths ? checkInteger('split', numberOf('split', lengths), 1) : 1,
    ];
    return Array.from({ length: checkInteger('the number of pieces', Math.ceil(size / step), 0, MAX_PARTS) }, (_, at) =>
      removeAxes(slice(x, axis, at * step, Math.min(step, size - at * step)), keepsAxis || step > 1 ? [] : [axis]),
    );
  };
  const schema = [tensor('input'), optional(knownIntegers('split'))];
  const elementsOf = (operands: readonly Node[]): Node => joined(piecesOf(operands), operands[0].dtype);
  const directoryOf = (operands: readonly Node[]): Node =>
    joined(
      piecesOf(operands).flatMap(({ shape }) => [shape.length, ...shape].map((size) => sizeAs('s64', size))),
      's64',
    );
  return sequenceOf([
    ...node.lower(schema, elementsOf, { keepsTypes: true }),
    ...node.lower(schema, directoryOf, { types: ['s64'], ignoresElements: true }),
  ]);
}

function joined(pieces: readonly Node[], dtype: DataType): Node {
  return concat([filled(0, dtype, [0]), ...pieces.map(flat)], 0);
}

function pick(node: OnnxNode): Value[] {
  const lower = ([elements, directory, position]: readonly Node[]): Node => {
    const entries = entriesIn(elements, directory);
    const at = checkInteger('position', numberOf('position', position), -entries.length, entries.length - 1);
    return tensorOf(elements, entries[at < 0 ? at + entries.length : at]);
  };
  return node.lower([...SCHEMA, knownIntegers('position')], lower, {
    operands: [...vectorsOf(node), node.input(1)],
    keepsTypes: true,
  });
}

function concatenate(node: OnnxNode): Value[] {
  const [given, isNewAxis] = [node.integer('axis') ?? node.lack('the attribute axis'), node.flag('new_axis')];
  const lower = ([elements, directory]: readonly Node[]): Node => {
    const entries = entriesIn(elements, directory);
    checkInteger('the length of the sequence', entries.length, 1);
    const axis = checkAxis('axis', given, entries[0].shape.length + Number(isNewAxis));
    const pieces = entries.map(({ shape, start }) =>
      tensorOf(elements, { shape: isNewAxis ? shape.toSpliced(axis, 0, 1) : shape, start }),
    );
    const whole = applyOp('concat', pieces, { axis });
    // Pieces with nothing before the axis lie in order already.
    return extent.product(whole.shape.slice(0, axis)) === 1 ? reshape(elements, whole.shape) : whole;
  };
  return node.lower(SCHEMA, lower, { operands: vectorsOf(node), keepsTypes: true });
}

function empty(node: OnnxNode): Value {
  const types = [node.dataType('dtype', 'f32'), 's64'] as const;
  return sequenceOf(types.map((dtype) => node.scope.constant({ shape: [0], dtype, data: arrayOf(dtype, []) })));
}

function length(node: OnnxNode): Value[] {
  const lower = ([elements, directory]: readonly Node[]): Node => scalar(entriesIn(elements, directory).length, 's64');
  return node.lower(SCHEMA, lower, {
    operands: vectorsOf(node),
    types: ['s64'],
    keepsTypes: true,
    ignoresElements: true,
  });
}

export const SEQUENCE_IMPORTERS: Importers = {
  ConcatFromSequence: concatenate,
  SequenceAt: pick,
  SequenceConstruct: (node) =>
    appended(
      node,
      [],
      node.inputs.map((_, at) => node.input(at)),
    ),
  SequenceEmpty: empty,
  SequenceInsert: (node) =>
    node.inputs[2] ? node.refuse('a position') : appended(node, vectorsOf(node), [node.input(1)]),
  SequenceLength: length,
  SplitToSequence: split,
};
