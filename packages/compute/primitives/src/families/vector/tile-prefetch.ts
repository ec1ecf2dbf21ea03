// What the tiles of a map or a reduction fetch ahead. It depends on the order in which they meet their data.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import type { Extent } from '../../problem/extent.js';
import { isPerPoint, type Problem, sourcesOf } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import { stagesOf } from '../reductions.js';
import type { Vectorization } from '../tile.js';
import type { PlacedTile, TileShape } from './tile-shape.js';
import {
  CLOSE_LINES,
  comesFromAfar,
  distantRuns,
  LINES_AHEAD,
  lineElementsOf,
  prefetchClosely,
  prefetchRun,
  sourcesInMemory,
  sweepAhead,
} from './traffic.js';
import { isTransposable } from './transpose.js';

export interface TilePrefetcher {
  /** `number` counts the tiles in their order. */
  beforeTile?(tile: PlacedTile, number: Value): void;
  /** For each term of each pass, with the tile's origin moved there. */
  beforeTerm?(tile: PlacedTile, pass: number): void;
}

interface TiledWork {
  readonly context: KernelContext;
  readonly problem: Problem;
  readonly capabilities: VectorCapabilities;
  readonly vector: Vectorization;
  readonly shape: TileShape;
}

/** Call it after the choice of the targets that are streamed. */
export function choosePrefetcher(work: TiledWork, tiles: Extent): TilePrefetcher {
  const { kind, rows, innerAxis, keepsColumn } = work.shape;
  // Fetching ahead gains nothing in these orders, which go in sequence or have no room for more lines.
  if (keepsColumn || innerAxis !== undefined || (kind === 'transpose' && rows < work.vector.lanes)) return {};
  if (kind === 'windows') return forWindows(work, tiles);
  if (kind === 'transpose') return forSquares(work);
  return work.problem.family === 'map' ? forMap(work) : forColumns(work);
}

function stepped({ builder }: KernelContext, origin: readonly Value[], axis: number, steps: number): Value[] {
  return origin.with(axis, builder.add(origin[axis], steps));
}

function forWindows({ context, problem, capabilities }: TiledWork, tiles: Extent): TilePrefetcher {
  const sweeps = sourcesOf(problem).flatMap(
    (source) => sweepAhead(context, problem, source, tiles, capabilities) ?? [],
  );
  return {
    beforeTile(_, number): void {
      for (const sweep of sweeps) sweep(number);
    },
  };
}

/** The next lines of the same rows, or on a diagonal of the rows that follow. */
function forSquares({ context, problem, capabilities, vector, shape }: TiledWork): TilePrefetcher {
  // Memory is too far for this, and narrow elements have several squares in a line.
  if (sourcesInMemory(problem, capabilities).length > 0) return {};
  const sources = sourcesOf(problem).filter(
    (source) =>
      source.dtype === 'f32' &&
      isTransposable(source, vector.axis, shape.rowAxis as number) &&
      comesFromAfar(problem, source, capabilities),
  );
  const firstLane = shape.skew === undefined ? 0 : lineElementsOf('f32');
  return {
    beforeTile({ origin }): void {
      for (const source of sources) {
        for (let lane = firstLane; lane < firstLane + vector.lanes; lane++) {
          prefetchClosely(context, source, stepped(context, origin, vector.axis, lane), 1, 1);
        }
      }
    },
  };
}

function forMap({ context, problem, capabilities, vector }: TiledWork): TilePrefetcher {
  const accesses = [...sourcesOf(problem), ...problem.stores.map((store) => store.target)];
  const runs = distantRuns(context, problem, accesses, capabilities, vector);
  return {
    beforeTile({ origin, rows, vectors }): void {
      for (const run of runs) prefetchClosely(context, run, origin, rows * vectors * vector.lanes);
    },
  };
}

/** A few terms ahead. From memory, also the same terms of the next row of outputs. */
function forColumns({ context, problem, capabilities, vector, shape: { rowAxis } }: TiledWork): TilePrefetcher {
  const inMemory = sourcesInMemory(problem, capabilities);
  const passes = stagesOf(problem).length;
  const linesAhead = inMemory.length > 0 ? LINES_AHEAD : CLOSE_LINES;
  const runsOf = (accesses: Access[]): Access[] => distantRuns(context, problem, accesses, capabilities, vector);
  const [sources, nextRows] = [runsOf(sourcesOf(problem)), runsOf(inMemory)];
  const targets = runsOf(problem.stores.filter((store) => isPerPoint(problem, store)).map((store) => store.target));
  return {
    beforeTerm({ origin, vectors }, pass): void {
      const count = vectors * vector.lanes;
      for (const access of pass === 0 ? sources : pass === passes ? targets : []) {
        const terms = Math.ceil((linesAhead * lineElementsOf(access.dtype)) / count);
        prefetchClosely(context, access, stepped(context, origin, origin.length - 1, terms), count, 0);
      }
      if (rowAxis === undefined || pass !== passes - 1) return;
      for (const source of nextRows) {
        prefetchRun(context, source, context.linear(source.address, stepped(context, origin, rowAxis, 1)), count);
      }
    },
  };
}
