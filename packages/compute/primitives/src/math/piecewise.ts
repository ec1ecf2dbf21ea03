// Functions as one short polynomial for each of a few intervals, on devices that look coefficients up in registers.

import { TABLE_LENGTH, type Value, type ValueBuilder } from '@tsdnn/kernel/lean';
import { ROUNDER } from './float-bits.js';

/** The last interval is for the end and all beyond. */
const LAST_PIECE = TABLE_LENGTH - 1;

/** A function on x >= 0 that is as good as constant from some end on. */
export class Piecewise {
  /** Interval `i` is centred on `i / density`. */
  private readonly density: number;
  /** By degree, and then by interval. */
  private tables: number[][] | undefined;

  constructor(
    private readonly exact: (x: number) => number,
    private readonly degree: number,
    end: number,
    private readonly beyond: number,
  ) {
    this.density = Math.fround((LAST_PIECE - 0.5) / end);
  }

  /** A magnitude as `evaluate` takes it. It is finite, even for a NaN. */
  limit(builder: ValueBuilder, magnitude: Value): Value {
    return builder.min(magnitude, LAST_PIECE / this.density);
  }

  evaluate(builder: ValueBuilder, limited: Value): Value {
    this.tables ??= this.fit();
    const sum = builder.fma(limited, this.density, ROUNDER);
    const offset = builder.fma(limited, this.density, builder.sub(ROUNDER, sum));
    const piece = builder.bitcast(sum, 's32');
    const leading = builder.lookUp(this.tables[this.degree], piece);
    return this.tables
      .slice(0, -1)
      .reduceRight((total, table) => builder.fma(total, offset, builder.lookUp(table, piece)), leading);
  }

  private fit(): number[][] {
    const pieces = Array.from({ length: LAST_PIECE }, (_, piece) =>
      interpolate((offset) => this.exact((piece + offset) / this.density), this.degree),
    );
    return pieces[0].map((_, degree) => [...pieces.map((piece) => piece[degree]), degree === 0 ? this.beyond : 0]);
  }
}

/** The polynomial through the Chebyshev nodes between -1/2 and 1/2, from the constant term up. */
function interpolate(exact: (x: number) => number, degree: number): number[] {
  const nodes = Array.from({ length: degree + 1 }, (_, at) => Math.cos((Math.PI * (at + 0.5)) / (degree + 1)) / 2);
  // Newton's divided differences, which are then multiplied out.
  const terms = nodes.map(exact);
  for (let order = 1; order <= degree; order++) {
    for (let at = degree; at >= order; at--) terms[at] = (terms[at] - terms[at - 1]) / (nodes[at] - nodes[at - order]);
  }
  for (let order = degree - 1; order >= 0; order--) {
    for (let at = order; at < degree; at++) terms[at] -= nodes[order] * terms[at + 1];
  }
  return terms;
}
