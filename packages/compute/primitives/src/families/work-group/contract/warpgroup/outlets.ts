// How the tensors of a warpgroup's epilogue move. Each subgroup takes its own rows through it, chunk by chunk.
import { bitsOf, type DataType, MAX_TENSOR_MAPS, type WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, BLOCK_LINES, BLOCK_THREADS, WORD_BYTES } from '@tsdnn/kernel/lean';
import type { Access } from '../../../../problem/access.js';
import { type ContractProblem, expressionsOf, spaceOf } from '../../../../problem/problem.js';
import { boxLayoutOf } from '../../boxes/box-mover.js';
import { type BoxShape, type BoxView, boxViewOf, type Run } from '../../boxes/view.js';
import { type Load, lastOf, movesAlong, stepAlong, vectorAlong } from '../../contiguity.js';
import type { Factor } from '../factors.js';
import type { WarpgroupShape } from './tiling.js';

/** What is not listed here goes straight between registers and global memory. */
export interface Outlets {
  /** Of a chunk. */
  readonly columns: number;
  /** For each store, if its chunks pass through local memory. With a view they leave as boxes, and otherwise in vectors. */
  readonly targets: readonly (BoxView | BoxShape | undefined)[];
  /** Loads whose chunks come as boxes while the tile is multiplied, such as a residual. */
  readonly sources: readonly { readonly node: Load; readonly view: BoxView }[];
  /** Loads that are the same in all rows, such as a bias. They too start before the products. */
  readonly vectors: readonly Load[];
}

/** The rows of a unit that one subgroup has. */
export const CHUNK_ROWS: number = 2 * BLOCK_LINES;

const TEAM_SUBGROUPS = 4;

const MOVABLE_TYPES: readonly DataType[] = ['f32', 'f16', 'bf16', 's32', 's8', 'u8'];

/** Each factor may have a second tensor map for the end of its side. */
const FACTOR_MAPS = 4;

/** Each takes a whole tile of local memory, or registers throughout the products. */
const [MOST_SOURCES, MOST_VECTORS] = [2, 3];

/** Gives the outlets for a tile's width. */
export function outletsFor(
  problem: ContractProblem,
  factors: readonly Factor[],
  capabilities: WorkGroupCapabilities,
): (width: number) => Outlets {
  const narrow = outletsWith(BLOCK_THREADS, problem, factors, capabilities);
  const views = [...narrow.targets, ...narrow.sources.map(({ view }) => view)];
  const fitsLine = views.every((view) => !view || 2 * boxLayoutOf(view).lineBytes <= BANK_ROW_BYTES);
  const wide = fitsLine ? outletsWith(2 * BLOCK_THREADS, problem, factors, capabilities) : narrow;
  return (width) => (width % wide.columns === 0 ? wide : narrow);
}

function outletsWith(
  columns: number,
  problem: ContractProblem,
  factors: readonly Factor[],
  capabilities: WorkGroupCapabilities,
): Outlets {
  const [rows, side] = factors.map((factor) => factor.side);
  const isMovable = ({ dtype, isRaw, lookups }: Access): boolean =>
    MOVABLE_TYPES.includes(dtype) && !isRaw && lookups.length === 0;
  const loads = expressionsOf(problem).filter((node): node is Load => node.kind === 'load');
  const movable = loads.filter((node) => isMovable(node.access) && movesAlong(node, ...side));
  const tiled = movable.filter((node) => movesAlong(node, ...rows));
  const runsOf = (isExact: boolean): [inner: Run, lines: Run] => [
    { axes: side, length: columns, isExact },
    { axes: rows, length: CHUNK_ROWS, isExact },
  ];
  const viewOf = (access: Access, isExact: boolean): BoxView | undefined =>
    boxViewOf(access, spaceOf(problem), ...runsOf(isExact), capabilities);
  // Straight from the registers, four threads store a pair of elements each to a row.
  const fillsSectors = (target: Access): boolean =>
    bitsOf(target.dtype) === 32 && vectorAlong(problem, lastOf(side), target, 2).lanes === 2;
  const shapeOf = (access: Access): BoxShape => {
    const [inner, lines] = runsOf(true);
    return { access, inner, lines, lineLength: Math.min(columns, (8 * BANK_ROW_BYTES) / bitsOf(access.dtype)) };
  };

  const sources = tiled
    .flatMap((node) => {
      const view = viewOf(node.access, false);
      return view ? { node, view } : [];
    })
    .slice(0, MOST_SOURCES);
  const targets = problem.stores.map(({ target, value }, at) => {
    const hasMap = FACTOR_MAPS + sources.length + at < MAX_TENSOR_MAPS;
    // Nothing orders a box after the loads of other threads.
    const isLoaded = loads.some(
      (node) => node.access.buffer === target.buffer && !sources.some((source) => source.node === node),
    );
    const takesValue = bitsOf(target.dtype) !== 16 || value.type === 'f32';
    if (isLoaded || !takesValue || !isMovable(target)) return undefined;
    const view = hasMap && target.bounds.length === 0 ? viewOf(target, true) : undefined;
    if (view && !view.window) return view;
    return stepAlong(target, lastOf(side)) === 1 && !fillsSectors(target) ? shapeOf(target) : undefined;
  });
  return { columns, targets, sources, vectors: movable.filter((node) => !tiled.includes(node)).slice(0, MOST_VECTORS) };
}

/** The local memory of the whole group's epilogue. */
export function outletBytes(
  { columns, targets, sources, vectors }: Outlets,
  { height, width, teams }: WarpgroupShape,
  slots: number,
): number {
  const bytesOf = (views: readonly (BoxShape | undefined)[]): number =>
    views.reduce((sum, view) => sum + (view ? boxLayoutOf(view).byteLength : 0), 0);
  const subgroups = TEAM_SUBGROUPS * teams;
  const chunks = (height / CHUNK_ROWS) * (width / columns);
  return (
    chunks * bytesOf(sources.map(({ view }) => view)) +
    subgroups * (slots * bytesOf(targets) + vectors.length * columns * WORD_BYTES)
  );
}
