// Winograd's F(m, r) along one axis: m outputs of a filter of r taps from m + r - 1 products. The filter and the input
// are evaluated at 0, at pairs of opposite points, and at infinity if one is left; the pairs let each transform share
// half its sums.
import { apply, type Expression } from '../../problem/expression.js';

/** The outputs along each side of a tile. */
export type WinogradTile = number;

export type Transform = (values: readonly Expression[]) => Expression[];

export interface Transforms {
  /** From m + r - 1 inputs, and from r taps, to the factors of as many products. */
  readonly input: Transform;
  readonly filter: Transform;
  /** From the products to m outputs. */
  readonly output: Transform;
}

/**
 * By the number of products: the points, exact in binary, that round best, and how many times larger the error of a
 * square tile is than that of the sum of its products.
 */
export const EVALUATIONS: ReadonlyMap<number, { readonly points: readonly number[]; readonly growth: number }> =
  new Map([
    [4, { points: [1], growth: 1.7 }],
    [5, { points: [3 / 4, 5 / 2], growth: 2.7 }],
    [6, { points: [5 / 8, 3 / 2], growth: 5.4 }],
    [7, { points: [9 / 16, 9 / 8, 3], growth: 10 }],
    [8, { points: [1 / 2, 1, 2], growth: 21 }],
    [9, { points: [7 / 16, 7 / 8, 3 / 2, 3], growth: 53 }],
  ]);

/** Σ weight * value. A weight of 1 leads, and the other terms become multiply-adds. */
function combination(terms: readonly (readonly [weight: number, value: Expression])[]): Expression {
  const scaled = ([weight, value]: (typeof terms)[number]): Expression =>
    weight === 1 ? value : apply('mul', [value, weight]);
  const [first, ...rest] = terms.toSorted(([a], [b]) => Number(b === 1) - Number(a === 1));
  return rest.reduce(
    (sum, term) => (term[0] === -1 ? apply('sub', [sum, term[1]]) : apply('add', [scaled(term), sum])),
    scaled(first),
  );
}

/** `even + point * odd` and `even - point * odd`. */
function atOppositePoints(even: Expression, odd: Expression, point: number): Expression[] {
  return [point, -point].map((weight) =>
    combination([
      [1, even],
      [weight, odd],
    ]),
  );
}

/** The coefficients of Π (x - root), from the constant term up. */
function withRoots(roots: readonly number[]): number[] {
  if (roots.length === 0) return [1];
  const rest = withRoots(roots.slice(1));
  return [0, ...rest].map((lower, power) => lower - roots[0] * (rest[power] ?? 0));
}

function finitePoints(points: readonly number[]): number[] {
  return [0, ...points.flatMap((point) => [point, -point])];
}

/** The products come in the order 0, each point and its opposite, infinity. */
export function floatTransforms(tile: WinogradTile, taps: number): Transforms {
  const side = tile + taps - 1;
  const points = EVALUATIONS.get(side)?.points as readonly number[];
  const hasInfinity = side % 2 === 0;
  return {
    input(inputs): Expression[] {
      const everyOther = (roots: readonly number[], first: number): Expression =>
        combination(withRoots(roots.map((root) => root ** 2)).map((weight, at) => [weight, inputs[first + 2 * at]]));
      const pairs = points.flatMap((point) => {
        const others = points.filter((other) => other !== point);
        return atOppositePoints(everyOther(others, 2), everyOther(others, 1), point);
      });
      return [everyOther(points, 0), ...pairs, ...(hasInfinity ? [everyOther(points, 1)] : [])];
    },
    // The filter carries the divisions of the interpolation.
    filter(values): Expression[] {
      const finite = finitePoints(points);
      const scaleAt = (point: number): number =>
        finite.reduce((product, other) => (other === point ? product : product / (point - other)), 1);
      const pairs = points.flatMap((point) => {
        const terms = values.map((tap, power) => [scaleAt(point) * point ** power, tap] as const);
        const [even, odd] = [0, 1].map((parity) => combination(terms.filter((_, power) => power % 2 === parity)));
        return atOppositePoints(even, odd, 1);
      });
      return [combination([[scaleAt(0), values[0]]]), ...pairs, ...(hasInfinity ? values.slice(-1) : [])];
    },
    output(products): Expression[] {
      const sumsAndDifferences = points.map((_, pair) =>
        atOppositePoints(products[1 + 2 * pair], products[2 + 2 * pair], 1),
      );
      return Array.from({ length: tile }, (_, power) => {
        const terms = points.map((point, pair) => [point ** power, sumsAndDifferences[pair][power % 2]] as const);
        const ends = [
          ...(power === 0 ? [products[0]] : []),
          ...(hasInfinity && power === tile - 1 ? products.slice(-1) : []),
        ];
        return combination([...ends.map((end) => [1, end] as const), ...terms]);
      });
    },
  };
}

/** For each product, its filter's factor's share in each tap. It is what the transforms make of a single input of 1. */
export function tapShares(tile: WinogradTile, taps: number): number[][] {
  const finite = finitePoints(EVALUATIONS.get(tile + taps - 1)?.points as readonly number[]);
  return finite.map((point) => withRoots(finite.filter((other) => other !== point)).slice(0, taps));
}

/** Applies a transform down the columns and then along the rows of a square, and gives the result row by row. */
export function transformSquare(
  transform: Transform,
  side: number,
  at: (row: number, column: number) => Expression,
): Expression[] {
  const steps = [...Array(side).keys()];
  const columns = steps.map((column) => transform(steps.map((row) => at(row, column))));
  return columns[0].flatMap((_, row) => transform(columns.map((column) => column[row])));
}
