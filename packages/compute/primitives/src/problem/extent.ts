// Sizes that may be known only at run time: polynomials over symbols, in a canonical form so that they compare.

/** A size that each run supplies. Whatever is compiled for it is valid for its whole range. */
export interface SizeSymbol {
  /** Its position in a run's `sizes`. */
  readonly id: number;
  readonly minimum: number;
  readonly maximum: number;
  /** The value that schedules are chosen for. */
  readonly typical: number;
}

/** More than any memory has elements. */
const COUNT_LIMIT = 2 ** 44;

type Factor = { readonly key: string } & (
  | { readonly symbol: SizeSymbol }
  | { readonly dividend: Extent; readonly divisor: number }
);

interface Term {
  readonly coefficient: number;
  /** Sorted by key. */
  readonly factors: readonly Factor[];
  /** The factors' keys. Terms are sorted by it, so a constant comes first. */
  readonly monomial: string;
}

export class SymbolicExtent {
  /** Equal for equal polynomials. It includes the symbols' ranges. */
  readonly key: string;

  constructor(readonly terms: readonly Term[]) {
    let key = '';
    for (let at = 0; at < terms.length; at++)
      key += `${at === 0 ? '' : '+'}${terms[at].coefficient}*${terms[at].monomial}`;
    this.key = key;
  }

  toString(): string {
    return this.key;
  }
}

export type Extent = number | SymbolicExtent;

/** The ranges of `symbols` are too wide to answer a question. The caller narrows them and starts again. */
export class UndecidedError extends Error {
  /** `needsValues` says that no range would do, which saves narrowing step by step. */
  constructor(
    readonly symbols: readonly SizeSymbol[],
    readonly needsValues = false,
  ) {
    super('the answer depends on sizes that are only known at run time');
  }
}

function termOf(coefficient: number, factors: readonly Factor[]): Term {
  return { coefficient, factors, monomial: factors.map((factor) => factor.key).join('*') };
}

function withCoefficient({ factors, monomial }: Term, coefficient: number): Term {
  return { coefficient, factors, monomial };
}

function termsOf(extent: Extent): readonly Term[] {
  return typeof extent === 'number' ? [{ coefficient: extent, factors: [], monomial: '' }] : extent.terms;
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** Lists are short and nearly in order, so each term is inserted from the end. */
function fromTerms(terms: readonly Term[]): Extent {
  const sorted: Term[] = [];
  for (let next = 0; next < terms.length; next++) {
    const term = terms[next];
    let at = sorted.length;
    while (at > 0 && sorted[at - 1].monomial > term.monomial) at--;
    if (at > 0 && sorted[at - 1].monomial === term.monomial) {
      sorted[at - 1] = withCoefficient(term, term.coefficient + sorted[at - 1].coefficient);
    } else sorted.splice(at, 0, term);
  }
  const kept = sorted.filter(isNotZero);
  if (kept.length === 0) return 0;
  return kept.length === 1 && kept[0].monomial === '' ? kept[0].coefficient : new SymbolicExtent(kept);
}

function isNotZero({ coefficient }: Term): boolean {
  return coefficient !== 0;
}

export function symbolic(symbol: SizeSymbol): Extent {
  const { id, minimum, maximum, typical } = symbol;
  if (minimum === maximum) return minimum;
  return new SymbolicExtent([termOf(1, [{ key: `s${id}[${minimum},${typical},${maximum}]`, symbol }])]);
}

export function add(a: Extent, b: Extent): Extent {
  return typeof a === 'number' && typeof b === 'number' ? a + b : addPolynomials(a, b);
}

function addPolynomials(a: Extent, b: Extent): Extent {
  return a === 0 ? b : b === 0 ? a : fromTerms(termsOf(a).concat(termsOf(b)));
}

export function subtract(a: Extent, b: Extent): Extent {
  return typeof a === 'number' && typeof b === 'number' ? a - b + 0 : add(a, multiply(b, -1));
}

export function multiply(a: Extent, b: Extent): Extent {
  // Adding 0 turns -0 into 0.
  return typeof a === 'number' && typeof b === 'number' ? a * b + 0 : multiplyPolynomials(a, b);
}

function scale(extent: SymbolicExtent, factor: number): Extent {
  if (factor === 0 || factor === 1) return factor === 0 ? 0 : extent;
  return new SymbolicExtent(extent.terms.map((term) => withCoefficient(term, term.coefficient * factor)));
}

function multiplyPolynomials(a: Extent, b: Extent): Extent {
  if (typeof a === 'number') return scale(b as SymbolicExtent, a);
  if (typeof b === 'number') return scale(a, b);
  return fromTerms(
    termsOf(a).flatMap((left) =>
      termsOf(b).map((right) =>
        termOf(
          left.coefficient * right.coefficient,
          left.factors.concat(right.factors).sort((x, y) => compareText(x.key, y.key)),
        ),
      ),
    ),
  );
}

export function product(extents: readonly Extent[]): Extent {
  let result: Extent = 1;
  for (let at = 0; at < extents.length; at++) result = multiply(result, extents[at]);
  return result;
}

/** `divisor` is positive. */
export function floorDivide(dividend: Extent, divisor: number): Extent {
  if (typeof dividend === 'number') return Math.floor(dividend / divisor);
  const whole: Term[] = [];
  const left: Term[] = [];
  for (const term of dividend.terms) {
    const { coefficient, factors } = term;
    const quotient = factors.length === 0 || coefficient % divisor === 0 ? Math.floor(coefficient / divisor) : 0;
    whole.push(withCoefficient(term, quotient));
    left.push(withCoefficient(term, coefficient - quotient * divisor));
  }
  const rest = fromTerms(left);
  const [least, most] = range(rest).map((bound) => Math.floor(bound / divisor));
  if (least === most) return add(fromTerms(whole), least);
  return fromTerms([...whole, termOf(1, [{ key: `(${rest})/${divisor}`, dividend: rest, divisor }])]);
}

export function ceilDivide(dividend: Extent, divisor: number): Extent {
  return floorDivide(add(dividend, divisor - 1), divisor);
}

/** The lesser of `count`, which lies from 0 to `COUNT_LIMIT`, and `most`. Its `range` may be far wider than the truth. */
export function capped(count: Extent, most: number): Extent {
  const isAbove = floorDivide(add(count, COUNT_LIMIT - most), COUNT_LIMIT);
  return add(count, multiply(isAbove, subtract(most, count)));
}

/** The quotient, if the division provably leaves no remainder. */
export function divideExactly(dividend: Extent, divisor: Extent): Extent | undefined {
  if (typeof dividend === 'number' && typeof divisor === 'number') {
    return dividend % divisor === 0 ? dividend / divisor + 0 : undefined;
  }
  // Long division. The order is one that products respect, so each step cancels the leading term for good.
  const leading = (extent: Extent): Term =>
    termsOf(extent).toSorted((a, b) => b.factors.length - a.factors.length || compareText(a.monomial, b.monomial))[0];
  const lead = leading(divisor);
  let quotient: Extent = 0;
  for (let rest = dividend; rest !== 0; ) {
    const term = leading(rest);
    const factors = [...term.factors];
    for (const { key } of lead.factors) {
      const at = factors.findIndex((factor) => factor.key === key);
      if (at < 0) return undefined;
      factors.splice(at, 1);
    }
    if (term.coefficient % lead.coefficient !== 0) return undefined;
    const step = fromTerms([termOf(term.coefficient / lead.coefficient, factors)]);
    quotient = add(quotient, step);
    rest = subtract(rest, multiply(step, divisor));
  }
  return quotient;
}

export function isMultiple(extent: Extent, divisor: number): boolean {
  return typeof extent === 'number'
    ? extent % divisor === 0
    : extent.terms.every((term) => term.coefficient % divisor === 0);
}

export function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/** Whether the two are the same polynomial. Different ones may still be equal in some run. */
export function same(a: Extent, b: Extent): boolean {
  return a === b || (typeof a !== 'number' && typeof b !== 'number' && a.key === b.key);
}

function evaluateWith(extent: Extent, read: (symbol: SizeSymbol) => number): number {
  if (typeof extent === 'number') return extent;
  let sum = 0;
  for (const { coefficient, factors } of extent.terms) {
    let term = coefficient;
    for (const factor of factors) {
      term *=
        'symbol' in factor ? read(factor.symbol) : Math.floor(evaluateWith(factor.dividend, read) / factor.divisor);
    }
    sum += term;
  }
  return sum;
}

export function evaluate(extent: Extent, sizes: readonly number[]): number {
  return typeof extent === 'number' ? extent : evaluateWith(extent, (symbol) => sizes[symbol.id]);
}

export function typical(extent: Extent): number {
  return typeof extent === 'number' ? extent : evaluateWith(extent, (symbol) => symbol.typical);
}

/** Bounds that hold in every run. They may be wider than the truth. */
export function range(extent: Extent): [minimum: number, maximum: number] {
  if (typeof extent === 'number') return [extent, extent];
  let minimum = 0;
  let maximum = 0;
  for (let term = 0; term < extent.terms.length; term++) {
    const { coefficient, factors } = extent.terms[term];
    let least = coefficient;
    let most = coefficient;
    for (let at = 0; at < factors.length; at++) {
      const { minimum: low, maximum: high } = boundsOf(factors[at]);
      const lowest = Math.min(least * low, least * high, most * low, most * high);
      most = Math.max(least * low, least * high, most * low, most * high);
      least = lowest;
    }
    minimum += least;
    maximum += most;
  }
  return [minimum, maximum];
}

function boundsOf(factor: Factor): Pick<SizeSymbol, 'minimum' | 'maximum'> {
  if ('symbol' in factor) return factor.symbol;
  const [minimum, maximum] = range(factor.dividend).map((bound) => Math.floor(bound / factor.divisor));
  return { minimum, maximum };
}

export function symbolsOf(extent: Extent): SizeSymbol[] {
  if (typeof extent === 'number') return [];
  return extent.terms.flatMap(({ factors }) =>
    factors.flatMap((factor) => ('symbol' in factor ? [factor.symbol] : symbolsOf(factor.dividend))),
  );
}

/** `factor` and `rest` such that the extent, which is affine in `symbol`, is `factor * symbol + rest`. */
export function separate(extent: Extent, symbol: SizeSymbol): [factor: Extent, rest: Extent] {
  const isOther = (factor: Factor): boolean => !('symbol' in factor) || factor.symbol.id !== symbol.id;
  const terms = termsOf(extent);
  const holding = terms.filter(({ factors }) => !factors.every(isOther));
  if (holding.length === 0) return [0, extent];
  return [
    fromTerms(holding.map((term) => termOf(term.coefficient, term.factors.filter(isOther)))),
    fromTerms(terms.filter((term) => !holding.includes(term))),
  ];
}

/** Whether `a <= b` provably holds in every run. */
export function surelyAtMost(a: Extent, b: Extent): boolean {
  return typeof a === 'number' && typeof b === 'number' ? a <= b : range(subtract(b, a))[0] >= 0;
}

/** Whether `a <= b`. Throws `UndecidedError` if runs may differ. */
export function isAtMost(a: Extent, b: Extent): boolean {
  if (typeof a === 'number' && typeof b === 'number') return a <= b;
  const difference = subtract(b, a);
  const [least, most] = range(difference);
  if (least < 0 && most >= 0) throw new UndecidedError(symbolsOf(difference));
  return least >= 0;
}

/** Whether `a == b`. Throws `UndecidedError` if runs may differ. */
export function isEqual(a: Extent, b: Extent): boolean {
  return same(a, b) || (isAtMost(a, b) && isAtMost(b, a));
}

/** The number itself. Throws `UndecidedError` for a symbolic extent. */
export function concrete(extent: Extent): number {
  if (typeof extent === 'number') return extent;
  throw new UndecidedError(symbolsOf(extent), true);
}

export function areConcrete(sizes: readonly Extent[]): boolean {
  return sizes.every((size) => typeof size === 'number');
}
