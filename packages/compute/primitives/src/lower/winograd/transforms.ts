// Winograd's F(m, 3) along one axis: m outputs of a 3-tap filter from m + 2 products. The filter and the input are
// evaluated at 0, at pairs of opposite points, and at infinity; the pairs let each transform share half its sums.
import { apply, type Expression } from '../../problem/expression.js';

/** The outputs along each side of a tile. Past 4, f32 loses too many digits. */
export const winogradTiles = [2, 4] as const;

export type WinogradTile = (typeof winogradTiles)[number];

/** Exact in binary, and close to 1 in both directions, which rounds several times better than the textbook 1 and 2. */
const POINTS: Readonly<Record<WinogradTile, readonly number[]>> = { 2: [1], 4: [5 / 8, 3 / 2] };

export const TAPS = 3;

export type Transform = (tile: WinogradTile, values: readonly Expression[]) => Expression[];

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

/** The coefficients of Π (y - point²), from the constant term up. */
function vanishingAt(points: readonly number[]): number[] {
  if (points.length === 0) return [1];
  const rest = vanishingAt(points.slice(1));
  return [0, ...rest].map((lower, power) => lower - points[0] ** 2 * (rest[power] ?? 0));
}

/** From m + 2 inputs, in the order 0, each point and its opposite, infinity. */
export const transformInput: Transform = (tile, inputs) => {
  const everyOther = (roots: readonly number[], first: number): Expression =>
    combination(vanishingAt(roots).map((weight, at) => [weight, inputs[first + 2 * at]]));
  const points = POINTS[tile];
  const pairs = points.flatMap((point) => {
    const others = points.filter((other) => other !== point);
    return atOppositePoints(everyOther(others, 2), everyOther(others, 1), point);
  });
  return [everyOther(points, 0), ...pairs, everyOther(points, 1)];
};

/** From 3 taps. They carry the divisions of the interpolation, as they are transformed only once. */
export const transformFilter: Transform = (tile, taps) => {
  const finite = [0, ...POINTS[tile].flatMap((point) => [point, -point])];
  const values = finite.map((point) => {
    const scale = finite.reduce((product, other) => (other === point ? product : product / (point - other)), 1);
    const used = point === 0 ? taps.slice(0, 1) : taps;
    return combination(used.map((tap, power) => [scale * point ** power, tap]));
  });
  return [...values, taps[TAPS - 1]];
};

/** From m + 2 products to m outputs. */
export const transformOutput: Transform = (tile, products) => {
  const points = POINTS[tile];
  const sumsAndDifferences = points.map((_, pair) =>
    atOppositePoints(products[1 + 2 * pair], products[2 + 2 * pair], 1),
  );
  return Array.from({ length: tile }, (_, power) => {
    const terms = points.map((point, pair) => [point ** power, sumsAndDifferences[pair][power % 2]] as const);
    const ends = [...(power === 0 ? [products[0]] : []), ...(power === tile - 1 ? [products[tile + 1]] : [])];
    return combination([...ends.map((end) => [1, end] as const), ...terms]);
  });
};

/** Applies a transform down the columns and then along the rows of a square, and gives the result row by row. */
export function transformSquare(
  transform: Transform,
  tile: WinogradTile,
  side: number,
  at: (row: number, column: number) => Expression,
): Expression[] {
  const steps = [...Array(side).keys()];
  const columns = steps.map((column) =>
    transform(
      tile,
      steps.map((row) => at(row, column)),
    ),
  );
  return columns[0].flatMap((_, row) =>
    transform(
      tile,
      columns.map((column) => column[row]),
    ),
  );
}
