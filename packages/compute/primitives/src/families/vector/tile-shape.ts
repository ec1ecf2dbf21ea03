// The register tile of a map, or of a reduction whose lanes lie along a kept axis, and the order in which tiles go.
import type { Value } from '@tsdnn/kernel';

/** Two arithmetic units with a latency of four need this many independent sums. */
export const ACCUMULATORS = 8;

/** Beside the sums: a term, and what it is computed from. */
export const SPARE_REGISTERS = 3;

/** A longer run of vectors hides no more of a loop's own instructions. */
export const MOST_VECTORS = 4;

export interface TileShape {
  /**
   * In a `chain`, the points' instructions take turns. The rows of `windows` share inputs side by side, and those of a
   * `stack` one above the other.
   */
  readonly kind: 'plain' | 'chain' | 'windows' | 'stack' | 'transpose';
  /** The steps along `rowAxis`, and the vectors along the lanes' axis. */
  readonly rows: number;
  readonly vectors: number;
  readonly rowAxis: number | undefined;
  /** How many sums each output has, which take turns at the innermost terms. Default: 1. */
  readonly partials?: number;
  /** Each further line of the target takes its tiles from so many rows later, and wraps around at the end. */
  readonly skew?: number;
  /** An axis that lies within `rowAxis` in the target. Tiles go along it, a step at a time, before they take the next rows. */
  readonly innerAxis?: number;
  /** Whether a task goes through all its rows with one column of tiles, whose weights then stay in the first cache. */
  readonly keepsColumn?: boolean;
}

/** One tile, which at an edge is smaller than the chosen shape. */
export interface PlacedTile extends Pick<TileShape, 'rows' | 'vectors'> {
  readonly origin: readonly Value[];
}
