// --spread: a seeded choice of problems that leaves out no operation, direction, algorithm or type.
import { createRandom } from '@tsdnn/reference';
import type { Problem } from '../problem.js';

function traitsOf({ operation, tensors, parameters, attributes }: Problem): string[] {
  const { algorithm = '' } = (parameters ?? {}) as { algorithm?: string };
  const traits = [algorithm, ...Object.values(tensors).map(({ dtype }) => dtype), ...Object.keys(attributes)];
  return traits.map((trait) => `${operation} ${trait}`);
}

/** At least `count` cases, if there are so many, in their order. There are more if it takes more to cover all. */
export function chooseSpread<Case extends { problem: Problem }>(
  cases: readonly Case[],
  count: number,
  seed: number,
): Case[] {
  const random = createRandom(seed);
  const shuffled = cases.map((item) => ({ item, key: random() })).sort((first, second) => first.key - second.key);
  const chosen = new Set<Case>();
  const covered = new Set<string>();
  for (const { item } of shuffled) {
    const before = covered.size;
    for (const trait of traitsOf(item.problem)) covered.add(trait);
    if (covered.size > before) chosen.add(item);
  }
  for (const { item } of shuffled) if (chosen.size < count) chosen.add(item);
  return cases.filter((item) => chosen.has(item));
}
