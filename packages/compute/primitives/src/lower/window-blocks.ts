// The cost model of a contraction and a window in one pipeline, in cycles of all threads together.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import { costOf, footprintOf, typicalSize } from '../families/analysis.js';
import { MULTIPLY_ADDS_PER_CYCLE } from '../families/vector/contract-tile.js';
import { lanesOf } from '../families/vector/grid.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, extremes, type Linear } from '../problem/linear.js';
import { axesWith, type ContractProblem, type Problem, spaceOf } from '../problem/problem.js';
import { partSizes } from './blocks.js';

/** For each byte of a tensor that is written and then read: in the shared cache, and in memory. */
const SHARED_CACHE_CYCLES = 0.08;
const MEMORY_CYCLES = 0.25;

/** The shares of the caches in which a tensor stays until it is read, and of level 2 for a block of it. */
const LEVEL2_SHARE = 1 / 2;
const LEVEL3_SHARE = 1 / 3;
const BLOCK_SHARE = 3 / 8;

/** With fewer vectors of channels, a contraction's tile loads too much. Each cut also costs this share of the time. */
const FEWEST_VECTORS = 2;
const NARROWING_COST = 0.04;

/** A pipeline shares its work more coarsely, and shares its kernel with fewer layers. */
const LARGEST_TIME_RATIO = 0.97;

/** The lists have an entry for each axis of the tensor between the two, from outermost to innermost. */
export interface WindowLink {
  readonly writer: ContractProblem;
  readonly reader: Problem;
  /** The writer's axis. The last is its columns. */
  readonly written: readonly number[];
  /** Where the reader is along it. */
  readonly indices: readonly Linear[];
  /** The reader's axis that blocks cut. */
  readonly cut: readonly number[];
}

/** The part of the tensor that a block reads. */
export function writtenSizes(
  { writer, reader, written, indices, cut }: WindowLink,
  block: readonly number[],
): number[] {
  const space = spaceOf(reader);
  return indices.map((index, at) => {
    if (block[at] === space[cut[at]]) return extent.concrete(writer.axes[written[at]].size);
    const [first, last] = extremes(index, space.with(cut[at], block[at])).map(extent.concrete);
    return last - first + 1;
  });
}

function arithmeticCycles(problem: Problem, capabilities: VectorCapabilities): number {
  const [outputs, terms] = [axesWith(problem, 'kept', 'row', 'column'), axesWith(problem, 'reduced')].map((axes) =>
    typicalSize(problem, axes),
  );
  const instructions = terms + costOf(problem.stores.map(({ value }) => value));
  return (outputs * instructions) / lanesOf(capabilities) / MULTIPLY_ADDS_PER_CYCLE;
}

function trafficCycles(
  bytes: number,
  { level2Bytes, level3Bytes = Infinity, computeUnits }: VectorCapabilities,
): number {
  const missed = Math.max(0, bytes - level2Bytes * computeUnits * LEVEL2_SHARE);
  return missed * (bytes <= level3Bytes * LEVEL3_SHARE ? SHARED_CACHE_CYCLES : MEMORY_CYCLES);
}

/** One point of each outer axis, a band of the next, whole lines, and whole vectors that divide the channels. */
function blocksOf(link: WindowLink, lanes: number): number[][] {
  const sizes = link.cut.map((axis) => extent.concrete(link.reader.axes[axis].size));
  const [band, last] = [sizes.length - 3, sizes.length - 1];
  const channels = extent.concrete(link.writer.axes[link.written[last]].size);
  const widths = partSizes(sizes[last], sizes[last]).filter((width) => {
    const own = writtenSizes(link, sizes.with(last, width))[last];
    const isDivisor = sizes[last] % width === 0 && (own * sizes[last]) / width === channels;
    const mayCut = link.reader.axes[link.cut[last]].role === 'kept' && link.indices[last].offset === 0;
    return width === sizes[last] || (mayCut && isDivisor && own % lanes === 0 && own >= FEWEST_VECTORS * lanes);
  });
  const outer = sizes.slice(0, band).map(() => 1);
  // A last band that is not full would read rows that nobody wrote, unless the windows check for padding anyway.
  const limit = link.writer.axes[link.written[band]].size;
  const isChecked = !alwaysHolds({ position: link.indices[band], limit }, spaceOf(link.reader));
  const heights = partSizes(sizes[band], sizes[band]).filter((rows) => isChecked || sizes[band] % rows === 0);
  return heights.flatMap((rows) => widths.map((width) => [...outer, rows, sizes[band + 1], width]));
}

/**
 * The reader's sizes in the best block, if that is faster than separate kernels. `isFollowed` says that the reader's
 * result goes to a contraction alone, with which it could share a pipeline instead.
 */
export function chooseWindowBlock(
  link: WindowLink,
  isFollowed: boolean,
  capabilities: VectorCapabilities,
): number[] | undefined {
  const { writer, reader, cut } = link;
  const { computeUnits, level2Bytes, localMemoryBytes } = capabilities;
  const [{ target }] = writer.stores;
  const bytes = footprintOf(writer, target);
  const displaced = [
    writer.isPaired ? footprintOf(writer, writer.left) : 0,
    isFollowed && reader.family === 'reduce' ? footprintOf(reader, reader.stores[0].target) : 0,
  ];
  const saved = displaced.reduce(
    (rest, own) => rest - trafficCycles(own, capabilities),
    trafficCycles(bytes, capabilities),
  );
  if (saved <= 0) return undefined;

  const [writing, reading] = [writer, reader].map((problem) => arithmeticCycles(problem, capabilities));
  const sizes = cut.map((axis) => extent.concrete(reader.axes[axis].size));
  let best: number[] | undefined;
  let leastCycles = (writing + reading + saved) * LARGEST_TIME_RATIO;
  for (const block of blocksOf(link, lanesOf(capabilities))) {
    const own = writtenSizes(link, block);
    const blockBytes = (extent.concrete(extent.product(own)) * bitsOf(target.dtype)) / 8;
    if (blockBytes > Math.min(level2Bytes * BLOCK_SHARE, localMemoryBytes / 2)) continue;
    const count = sizes.reduce((all, size, at) => all * Math.ceil(size / block[at]), 1);
    const readShare = sizes.reduce((share, size, at) => (share * block[at]) / size, 1);
    const narrowing =
      block.at(-1) === sizes.at(-1)
        ? 0
        : (NARROWING_COST * FEWEST_VECTORS * lanesOf(capabilities)) / own[own.length - 1];
    const turns = Math.ceil(count / computeUnits) * computeUnits;
    const cycles = turns * ((writing * blockBytes) / bytes + reading * readShare) * (1 + narrowing);
    if (cycles < leastCycles) [best, leastCycles] = [block, cycles];
  }
  return best;
}
