// Layers that differ only in some numbers, such as their scales, would each get a kernel with those in its code. Here
// they read them from a table instead, and so share one. A CPU reads a literal from memory either way.
import { locate } from '../problem/access.js';
import { type Expression, load } from '../problem/expression.js';
import { keyOf } from '../problem/key.js';
import { linear } from '../problem/linear.js';
import type { Work } from '../problem/pipeline.js';
import { expressionsOf, type Problem, rewriteProblem, spaceOf, usesDoubles } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import type { View } from '../problem/view.js';

/** Of these functions, an operand that is known makes no better code. */
const INDIFFERENT = new Set(['add', 'sub', 'mul', 'div']);

function stagesOf(work: Work): readonly Problem[] {
  if (work.family === 'routine' || work.family === 'attention') return [];
  return work.family === 'pipeline' ? work.stages : [work];
}

/** Whether only indifferent functions take the literals. */
function areMovable(work: Work, literals: readonly Expression[]): boolean {
  const needsOne = (node: Expression): boolean =>
    node.kind === 'apply' && !INDIFFERENT.has(node.name) && node.operands.some((one) => literals.includes(one));
  return stagesOf(work).every((stage) => !usesDoubles(stage) && !expressionsOf(stage).some(needsOne));
}

function withTable(work: Work, literals: readonly Expression[], table: View): Work {
  const stages = stagesOf(work).map((stage) => {
    if (!expressionsOf(stage).some((node) => literals.includes(node))) return stage;
    const space = spaceOf(stage);
    const loads = literals.map(
      (literal, at) => [literal, load(locate(table, space, [linear(space.length, {}, at)]))] as const,
    );
    return rewriteProblem(stage, stage.axes, new Rewriter((same) => same, loads));
  });
  return work.family === 'pipeline' ? { ...work, stages } : stages[0];
}

/** The same work, in the same order. `tableOf` declares a table in the program. */
export function shareLiterals(works: readonly Work[], tableOf: (values: Float32Array) => View): Work[] {
  const alike = new Map<string, number[]>();
  for (const [at, work] of works.entries()) {
    const { form, literals } = keyOf(work);
    if (literals.length === 0 || stagesOf(work).length === 0) continue;
    if (!alike.get(form)?.push(at)) alike.set(form, [at]);
  }
  const shared = [...works];
  for (const positions of alike.values()) {
    const lists = positions.map((at) => keyOf(works[at]).literals);
    const differs = lists[0].map(({ value }, place) => lists.some((list) => !Object.is(list[place].value, value)));
    const moving = lists.map((list) => list.filter((_, place) => differs[place]));
    if (moving[0].length === 0 || !areMovable(works[positions[0]], moving[0])) continue;
    for (const [member, at] of positions.entries()) {
      const values = Float32Array.from(moving[member], ({ value }) => value);
      shared[at] = withTable(works[at], moving[member], tableOf(values));
    }
  }
  return shared;
}
