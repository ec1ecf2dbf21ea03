// Takes a score apart: into the masks that leave each row one run of keys, a constant scale, and the rest.
import { ATTENTION_AXES, type Attention } from '../../../problem/attention.js';
import { apply, convert, type Expression, nodesOf } from '../../../problem/expression.js';
import { axesWith } from '../../../problem/problem.js';
import { Rewriter } from '../../../problem/rewriter.js';
import { movesAlong } from '../contiguity.js';

/** A key is seen only where `gap`, an `s64`, is at least 0. From one key to the next it changes by `step`. */
export interface Limit {
  readonly gap: Expression;
  readonly step: 1 | -1;
  /** If given, the limit holds only where this does, and its mask stays in the value. It is the same for all rows. */
  readonly isActive?: Expression;
}

/** The score is `scale * value` within the limits, and minus infinity elsewhere. */
export interface Scores {
  readonly value: Expression;
  /** Positive. */
  readonly scale: number;
  readonly limits: readonly Limit[];
}

/** For each comparison: whether its second operand is the greater, and by how much at least. */
const COMPARISONS: Readonly<Record<string, readonly [isRising: boolean, margin: number]>> = {
  lt: [true, 1],
  le: [true, 0],
  gt: [false, 1],
  ge: [false, 0],
};

/** Beyond this factor either way, a scale stays in the value, so that no product with it overflows too early. */
const LARGEST_SCALE = 2 ** 20;

/** The product of a query and a key varies along every axis. */
export function variesAlong(expression: Expression, axis: number): boolean {
  return nodesOf([expression]).some(({ kind }) => kind === 'result') || movesAlong(expression, axis);
}

/** No limit varies along the `fixed` axes, and each is affine along the other rows. */
export function analyzeScores(attention: Attention, fixed: readonly number[]): Scores {
  const key = attention.axes.length + ATTENTION_AXES.key;
  const limits: Limit[] = [];
  const takes = (condition: Expression, holds: boolean, isActive?: Expression): boolean => {
    const found = gapsOf(condition, holds)?.map((gap) => ({ gap, step: slopeOf(gap, key), isActive }));
    const fits = found?.every(
      ({ gap, step }) =>
        (step === 1 || step === -1) &&
        !fixed.some((axis) => variesAlong(gap, axis)) &&
        axesWith(attention, 'row').every((axis) => slopeOf(gap, axis) !== undefined),
    );
    if (fits) limits.push(...(found as Limit[]));
    return fits === true;
  };
  const isUniform = (node: Expression): boolean =>
    ![key, ...axesWith(attention, 'row')].some((axis) => variesAlong(node, axis));
  const unmasked = (node: Expression): Expression => {
    if (node.kind !== 'apply') return node;
    const [first, second, third] = node.operands;
    if (node.name === 'select' && isConstant(third, -Infinity) && takes(first, true)) return unmasked(second);
    if (node.name === 'select' && isConstant(second, -Infinity) && takes(first, false)) return unmasked(third);
    if (node.name === 'select' && node.type === 'f32') {
      // What hidden keys score may be an input, which only a run shows to be minus infinity.
      const [fill, holds] = isUniform(third) ? [third, true] : [second, false];
      if (isUniform(fill) && fill.kind !== 'constant') takes(first, holds, apply('eq', [fill, -Infinity]));
    }
    if (node.name !== 'add') return node;
    const [a, b] = node.operands.map(unmasked);
    return isConstant(a, 0) ? b : isConstant(b, 0) ? a : apply('add', [a, b]);
  };
  return { ...withoutScale(cheapened(unmasked(attention.score), key), 1), limits };
}

function isConstant(node: Expression, value: number): boolean {
  return node.kind === 'constant' && node.value === value;
}

function withoutScale(value: Expression, scale: number): Omit<Scores, 'limits'> {
  const operands = value.kind === 'apply' && value.name === 'mul' ? value.operands : [];
  const at = operands.findIndex((operand) => operand.kind === 'constant');
  const factor = operands[at];
  const product = factor?.kind === 'constant' ? scale * factor.value : 0;
  return product > 1 / LARGEST_SCALE && product < LARGEST_SCALE
    ? withoutScale(operands[1 - at], product)
    : { value, scale };
}

/** Forms that take fewer instructions, and whose errors are far below those of a 16-bit factor. */
function cheapened(score: Expression, key: number): Expression {
  const replacements: [Expression, Expression][] = [];
  const rewritten = (node: Expression): Expression => new Rewriter((same) => same, replacements).expression(node);
  for (const node of nodesOf([score])) {
    if (node.kind !== 'apply' || node.type !== 'f32') continue;
    const [first, second] = node.operands;
    if (node.name === 'tanh') {
      const gate = apply('logistic', [apply('mul', [rewritten(first), 2])]);
      replacements.push([node, apply('linear', [gate], 2, -1)]);
    } else if (node.name === 'div' && !variesAlong(second, key)) {
      const reciprocal = second.kind === 'constant' ? 1 / second.value : apply('div', [1, second]);
      replacements.push([node, apply('mul', [rewritten(first), reciprocal])]);
    }
  }
  return rewritten(score);
}

/** Integers that are all at least 0 just where `condition` is `holds`. */
function gapsOf(condition: Expression, holds: boolean): Expression[] | undefined {
  if (condition.kind !== 'apply') return undefined;
  const { name, operands } = condition;
  if (name === 'not') return gapsOf(operands[0], !holds);
  if (name === (holds ? 'and' : 'or')) {
    const [first, second] = operands.map((operand) => gapsOf(operand, holds));
    return first && second && [...first, ...second];
  }
  if (!(name in COMPARISONS) || operands[0].type === 'f32') return undefined;
  const [isRising, margin] = COMPARISONS[name];
  const [lesser, greater] = (isRising === holds ? operands : operands.toReversed()).map((side) => convert(side, 's64'));
  return [apply('sub', [apply('sub', [greater, lesser]), holds ? margin : 1 - margin])];
}

/** How much an integer grows from one point to the next along `axis`, if that is the same everywhere. */
function slopeOf(node: Expression, axis: number): number | undefined {
  if (!variesAlong(node, axis)) return 0;
  if (node.type === 'f32' || node.type === 'bool') return undefined;
  if (node.kind === 'convert') return slopeOf(node.operand, axis);
  if (node.kind === 'position') {
    const slope = node.position.coefficients[axis];
    return typeof slope === 'number' ? slope : undefined;
  }
  if (node.kind !== 'apply' || (node.name !== 'add' && node.name !== 'sub')) return undefined;
  const [a, b] = node.operands.map((operand) => slopeOf(operand, axis));
  if (a === undefined || b === undefined) return undefined;
  return node.name === 'add' ? a + b : a - b;
}
