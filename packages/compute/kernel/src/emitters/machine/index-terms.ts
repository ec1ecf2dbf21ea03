// Takes an index apart into a sum, so that the terms which a loop does not change can be added up outside it.
import type { Value } from '../../ir/kernel-function.js';

/** Bounds the work for each index. Shared subexpressions could otherwise make it exponential. */
const MAX_EXPANSIONS = 12;
/** Factors and constant terms stay below this, so that their products are exact. */
const MAX_CONSTANT = 2 ** 24;

export interface Term {
  readonly value: Value;
  readonly factor: number;
}

export interface IndexTerms {
  readonly varying: Term[];
  readonly invariant: Term[];
  constant: number;
}

export function splitIndex(index: Value, varies: (value: Value) => boolean): IndexTerms {
  const terms: IndexTerms = { varying: [], invariant: [], constant: 0 };
  let expansions = 0;

  const visit = (value: Value, factor: number): void => {
    const { operation, operands } = value;
    if (operation === 'constant') {
      if (Math.abs(value.immediate) < MAX_CONSTANT) terms.constant += value.immediate * factor;
      else terms.invariant.push({ value, factor });
      return;
    }
    if (!varies(value)) {
      terms.invariant.push({ value, factor });
      return;
    }
    const canExpand = expansions++ < MAX_EXPANSIONS;
    const scaled = operation === 'mul' ? factor * (operands[1].constant ?? Infinity) : Infinity;
    if (canExpand && Math.abs(scaled) < MAX_CONSTANT) visit(operands[0], scaled);
    else if (canExpand && (operation === 'add' || operation === 'sub')) {
      visit(operands[0], factor);
      visit(operands[1], operation === 'add' ? factor : -factor);
    } else terms.varying.push({ value, factor });
  };
  visit(index, 1);
  return terms;
}
