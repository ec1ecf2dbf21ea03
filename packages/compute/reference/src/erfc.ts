// The complementary error function, which JavaScript lacks, to about 13 digits.

/** Below it the series converges fast and 1 - erf loses little; above it the continued fraction converges fast. */
const SERIES_LIMIT = 2;

/** Enough for either expansion to settle at the limit, where both are slowest. */
const TERMS = 64;

export function erfc(x: number): number {
  if (x < 0) return 2 - erfc(-x);
  const density = Math.exp(-x * x) / Math.sqrt(Math.PI);
  if (x < SERIES_LIMIT) {
    // erf x = 2·density·Σ 2ⁿx²ⁿ⁺¹/(2n+1)!!, whose terms are all positive.
    let sum = 0;
    for (let order = 0, term = x; order < TERMS; order++) {
      sum += term;
      term *= (2 * x * x) / (2 * order + 3);
    }
    return 1 - 2 * density * sum;
  }
  // Laplace's continued fraction, from its tail.
  let denominator = x;
  for (let order = TERMS; order > 0; order--) denominator = x + order / 2 / denominator;
  return density / denominator;
}
