// Arithmetic on values with tolerances. Each step carries its operands' errors along, and adds a rounding.
import { type Expected, propagate, roundingError, Sum } from './rounding.js';

export type Inexact = Expected | number;

/** A kernel may group a product otherwise, or go through a reciprocal and a root that are not correctly rounded. */
const ROUNDINGS_OF_A_PRODUCT = 2;
const ROUNDINGS_OF_A_ROOT = 12;

export function expected(x: Inexact): Expected {
  return typeof x === 'number' ? { value: x, tolerance: 0 } : x;
}

export function times(...factors: readonly Inexact[]): Expected {
  return factors.map(expected).reduce((a, b) => {
    const value = a.value * b.value;
    const inherited = Math.abs(a.value) * b.tolerance + (Math.abs(b.value) + b.tolerance) * a.tolerance;
    return { value, tolerance: (inherited || 0) + roundingError(value, ROUNDINGS_OF_A_PRODUCT) };
  });
}

export function plus(first: Inexact, second: Inexact): Expected {
  const [a, b] = [expected(first), expected(second)];
  const value = a.value + b.value;
  return { value, tolerance: a.tolerance + b.tolerance + roundingError(value) };
}

export function minus(first: Inexact, second: Inexact): Expected {
  const { value, tolerance } = expected(second);
  return plus(first, { value: -value, tolerance });
}

/** The sum of `count` terms, in any order. */
export function total(count: number, termAt: (at: number) => Inexact): Expected {
  const sum = new Sum();
  let inherited = 0;
  for (let at = 0; at < count; at++) {
    const term = expected(termAt(at));
    sum.add(term.value);
    inherited += term.tolerance;
  }
  return { value: sum.result.value, tolerance: sum.result.tolerance + inherited };
}

export function inverseRoot(x: Inexact): Expected {
  const { value, tolerance } = propagate(expected(x), (square) => 1 / Math.sqrt(square));
  return { value, tolerance: tolerance + roundingError(value, ROUNDINGS_OF_A_ROOT) };
}

/** `compute`, which is called once for each key. */
export function remembered<Value>(compute: (key: number) => Value): (key: number) => Value {
  const known = new Map<number, Value>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}
