// Importers of the ops on bits, and of powers, which for integers are exact.
import { bitsOf } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import { applyOp, cast, constantNode, FLOAT_TYPES, lowered, map, type Node, scalar } from '@tsdnn/graph/lowering';
import { lowerReorder } from '@tsdnn/primitives/lowering';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { add, div, elements, mul, numbers, ofOwnType, select, sub } from './nodes.js';

const WORD = 2 ** 32;

/** Any base but -1, 0 and 1 overflows 64 bits with an exponent of more bits than this. */
const EXPONENT_BITS = 6;

const INTEGERS = ['s32', 's64', 's8', 'u8'] as const;

/** Kernels have no bitwise functions of 64 bits, so those go word by word. */
function bitwise(name: 'bitAnd' | 'bitOr' | 'bitXor'): Importer {
  const wordsOf = (x: Node): Node[] => {
    const low = cast(x, 's32');
    return [low, cast(div(sub(x, unsigned(low)), WORD), 's32')];
  };
  const unsigned = (word: Node): Node => add(cast(word, 's64'), mul(cast(map('lt', [word, 0]), 's64'), WORD));
  return (node) =>
    node.lower(
      ['A', 'B'].map((operand) => ({ name: operand, types: INTEGERS })),
      (operands) => {
        if (operands[0].dtype !== 's64') return map(name, operands);
        const [a, b] = operands.map(wordsOf);
        return add(mul(cast(map(name, [a[1], b[1]]), 's64'), WORD), unsigned(map(name, [a[0], b[0]])));
      },
    );
}

function shift(node: OnnxNode): Value[] {
  const isLeft = node.choice('direction', ['LEFT', 'RIGHT']) === 'LEFT';
  const schema = ['X', 'Y'].map((name) => ({ name, types: ['u8'] as const }));
  return node.lower(schema, ([x, bits]) => {
    const width = bitsOf(x.dtype);
    const powers = constantNode(
      's32',
      [width + 1],
      Int32Array.from({ length: width + 1 }, (_, at) => 2 ** at),
    );
    const factor = applyOp('gather', [powers, map('min', [cast(bits, 's32'), width])]);
    return cast((isLeft ? mul : div)(cast(x, 's32'), factor), x.dtype);
  });
}

function bitCast(node: OnnxNode): Value[] {
  const [from, dtype] = [node.input(0).dtype, node.dataType('to')];
  if (bitsOf(from) !== bitsOf(dtype) || dtype === 'boolean') node.refuse(`a change from ${from} to ${dtype}`);
  const lower = ([x]: readonly Node[]): Node =>
    lowered([x], dtype, x.shape, (program, [view], dst) => {
      // A kernel sees a buffer as one type, and the source's may be the result's too.
      const copy = program.temporary(x.dtype, x.shape);
      lowerReorder(program, view, copy);
      lowerReorder(program, { ...copy, dtype }, dst);
    });
  return node.lower([elements('input')], lower, { types: [dtype], keepsTypes: true });
}

/** By squaring. With a negative exponent, only a base of 1 or -1 gives more than 0. */
function wholePower(base: Node, exponent: Node): Node {
  const [size, largest] = [map('abs', [exponent]), 2 ** EXPONENT_BITS - 1];
  let rest = select(map('gt', [size, largest]), add(map('remainder', [size, 2]), largest - 1), size);
  let [result, square] = [scalar(1, 's64'), base];
  for (let bit = 0; bit < EXPONENT_BITS; bit++) {
    result = mul(result, select(map('eq', [map('remainder', [rest, 2]), 1]), square, 1));
    [rest, square] = [div(rest, 2), mul(square, square)];
  }
  return select(map('and', [map('lt', [exponent, 0]), map('ne', [map('abs', [base]), 1])]), 0, result);
}

function power(node: OnnxNode): Value | Value[] {
  const x = node.input(0);
  if (FLOAT_TYPES.includes(x.dtype)) return node.op('power', [x, node.op('cast', [node.input(1)], { dtype: 'f32' })]);
  return node.lower([numbers('X'), ofOwnType(numbers('Y'))], ([base, exponent]) => {
    const whole = wholePower(cast(base, 's64'), cast(exponent, 's64'));
    if (exponent.dtype !== 'f32') return cast(whole, base.dtype);
    const root = cast(map('power', [cast(base, 'f32'), exponent]), 's64');
    return cast(select(map('eq', [map('floor', [exponent]), exponent]), whole, root), base.dtype);
  });
}

export const INTEGER_IMPORTERS: Importers = {
  BitCast: bitCast,
  BitShift: shift,
  BitwiseAnd: bitwise('bitAnd'),
  BitwiseNot: (node) => node.op('sub', [node.input(0).dtype === 'u8' ? 2 ** bitsOf('u8') - 1 : -1, node.input(0)]),
  BitwiseOr: bitwise('bitOr'),
  BitwiseXor: bitwise('bitXor'),
  Pow: power,
};
