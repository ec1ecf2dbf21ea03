// Turns each chain of constant scales and shifts, such as a bias and then a batch norm, into one multiply-add.
// The weights stay as they are, so that all plans can share them: in an epilogue the scale costs no instruction.
import { literalOf, map, scalar } from '../nodes/create.js';
import { type Node, sameSizes } from '../nodes/node.js';
import { isSafeFactor } from './cheapen-arithmetic.js';
import type { Rule } from './rewrite.js';

/** `base * scale + shift`, where the elements of both coefficients are known. */
interface Affine {
  readonly base: Node;
  readonly scale?: Node;
  readonly shift?: Node;
}

function affineOf(node: Node): Affine | undefined {
  const { op, inputs } = node;
  if (op.kind !== 'map' || node.dtype !== 'f32' || inputs.length !== 2) return undefined;
  const at = inputs.findIndex((input) => input.entries);
  const [known, base] = [inputs[at], inputs[1 - at]];
  if (at < 0 || !sameSizes(base.shape, node.shape)) return undefined;
  if (op.name === 'mul') return { base, scale: known };
  if (op.name === 'add') return { base, shift: known };
  if (op.name !== 'sub') return undefined;
  return at === 0 ? { base, scale: scalar(-1), shift: known } : { base, shift: map('mul', [known, -1]) };
}

function combine(name: 'add' | 'mul', a?: Node, b?: Node): Node | undefined {
  return a && b ? map(name, [a, b]) : (a ?? b);
}

/** Both steps as one, unless the coefficients would grow or leave the range of f32. */
function chain(first: Affine, second: Affine): Affine | undefined {
  const scale = combine('mul', first.scale, second.scale);
  const shift = combine('add', first.shift && combine('mul', first.shift, second.scale), second.shift);
  const longest = Math.max(
    ...[first.scale, first.shift, second.scale, second.shift].map((node) => node?.entries?.length ?? 0),
  );
  const isSmall = (node?: Node): boolean => !node || (node.entries !== undefined && node.entries.length <= longest);
  if (!isSmall(scale) || !isSmall(shift) || (scale && !isSafeFactor(scale))) return undefined;
  return Array.from(shift?.entries ?? []).every(Number.isFinite) ? { base: first.base, scale, shift } : undefined;
}

export function foldScaleShift(): Rule {
  const forms = new Map<Node, Affine>();
  return (node, hasOneUse) => {
    const step = affineOf(node);
    if (!step) return undefined;
    const earlier = hasOneUse(step.base) ? forms.get(step.base) : undefined;
    const form = (earlier && chain(earlier, step)) ?? step;
    const scale = form.scale && literalOf(form.scale) !== 1 ? form.scale : undefined;
    const shift = form.shift && literalOf(form.shift) !== 0 ? form.shift : undefined;
    if (!scale && !shift) return form.base;
    const result = form === step ? node : (combine('add', combine('mul', form.base, scale), shift) as Node);
    forms.set(result, form);
    return result;
  };
}
