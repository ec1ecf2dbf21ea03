// Attention on a CPU: a pipeline takes a block of queries through the whole chain. Its rows of scores fit the cache,
// so the softmax needs no running form, and any kernels may stand between the two contractions.

import type { VectorCapabilities } from '@tsdnn/core';
import { FLOAT_BYTES } from '../../math/float-bits.js';
import { locate } from '../../problem/access.js';
import { loadFloat } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { identityIndices } from '../../problem/linear.js';
import { axesWith, type ContractProblem } from '../../problem/problem.js';
import type { ProgramBuffer, View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { inBlock, type LocalAccess } from '../blocks.js';
import { packRight } from '../contraction/packed-right.js';
import { type Chain, type Link, linksOf } from './chains.js';

/** A block reads all the keys and values, which takes about as long as the arithmetic of a quarter as many rows. */
const FEWEST_ROWS = 48;

/** Threads finish at about the same time when each has this many blocks. */
const BLOCKS_PER_THREAD = 3;

/** With no more queries than this, the scores grow only with the keys, and a range of sizes gains nothing by blocks. */
const FEW_QUERIES = 256;

/** The scores of one head that may be stored whole: 4 MiB. */
const MOST_STORED_SCORES = 2 ** 20;

/** The size of a block along each axis before the keys. Nothing, if separate kernels would do as well. */
export function chooseQueryBlock(chain: Chain, capabilities: VectorCapabilities): number[] | undefined {
  const [sizes, keys] = [chain.sizes.slice(0, -1), chain.sizes[chain.sizes.length - 1]];
  const keyBytes = FLOAT_BYTES * (chain.middle.length + 1);
  const fitting = capabilities.localMemoryBytes / 2 / (extent.range(keys)[1] * keyBytes);
  if (!extent.areConcrete(chain.sizes)) {
    const queries = sizes.at(-1) ?? 1;
    if (extent.surelyAtMost(queries, FEW_QUERIES)) return undefined;
    // A block has room for the most keys of the range. A plan for a range is worth more, until the scores grow large.
    if (fitting < FEWEST_ROWS) {
      if (extent.isAtMost(extent.multiply(queries, keys), MOST_STORED_SCORES)) return undefined;
      throw new extent.UndecidedError(chain.sizes.flatMap(extent.symbolsOf), true);
    }
  }
  const allRows = extent.typical(extent.product(sizes));
  const threads = capabilities.computeUnits;
  const cached = capabilities.level2Bytes / 2 / (extent.typical(keys) * keyBytes);
  let room = Math.floor(
    Math.min(Math.max(Math.min(cached, allRows / (threads * BLOCKS_PER_THREAD)), FEWEST_ROWS), fitting),
  );
  if (room < 1) return undefined;
  const block = sizes.map(() => 1);
  for (let axis = sizes.length - 1; axis >= 0 && chain.sharesKeys[axis]; axis--) {
    const size = sizes[axis];
    block[axis] = typeof size === 'number' ? Math.ceil(size / Math.ceil(size / room)) : Math.min(room, FEWEST_ROWS);
    if (block[axis] !== size) break;
    room = Math.floor(room / block[axis]);
  }
  // One token on few heads has too few blocks. Its scores are small, and separate kernels split the keys.
  return allRows / extent.typical(extent.product(block)) >= threads ? block : undefined;
}

export function addBlockedAttention(program: ProgramBuilder, given: Chain, block: readonly number[]): void {
  const sizes = given.sizes.slice(0, -1);
  const rereadsKeys = sizes.some((size, axis) => given.sharesKeys[axis] && block[axis] !== size);
  const packed = (link: Link<ContractProblem>): Link<ContractProblem> =>
    rereadsKeys ? { ...link, problem: withPackedRight(program, link.problem) } : link;
  const chain = { ...given, scores: packed(given.scores), output: packed(given.output) };

  const addPart = (starts: readonly Extent[], part: readonly Extent[], counts: readonly Extent[]): void =>
    program.addPipeline(counts, (position) => {
      const origin = position.map((at, axis) => extent.add(starts[axis], extent.multiply(at, part[axis])));
      addStages(program, chain, origin, part);
    });
  const counts = sizes.map((size, axis) => extent.floorDivide(size, block[axis]));
  const zeros = sizes.map((): Extent => 0);
  addPart(zeros, block, counts);
  // Only one axis is cut, so only one can leave a rest.
  const axis = sizes.findIndex((size, at) => !extent.isMultiple(size, block[at]));
  if (axis < 0) return;
  const done = extent.multiply(counts[axis], block[axis]);
  addPart(
    zeros.with(axis, done),
    (block as readonly Extent[]).with(axis, extent.subtract(sizes[axis], done)),
    counts.with(axis, 1),
  );
}

function addStages(program: ProgramBuilder, chain: Chain, origin: readonly Extent[], block: readonly Extent[]): void {
  const shape = [...block, chain.sizes[block.length]];
  const locals = new Map<ProgramBuffer, View>();
  for (const { problem } of [chain.scores, ...chain.middle]) {
    const { buffer, dtype } = problem.stores[0].target;
    locals.set(buffer, program.temporary(dtype, shape));
  }
  for (const { problem, axes } of linksOf(chain)) {
    const cuts = block.map((size, at) => ({ axis: axes[at], start: origin[at], size }));
    const own = identityIndices(problem.axes.length);
    const localAccess: LocalAccess = ({ buffer }, space) => {
      const local = locals.get(buffer);
      return (
        local &&
        locate(
          local,
          space,
          axes.map((axis) => own[axis]),
        )
      );
    };
    program.add(inBlock(problem, cuts, localAccess));
  }
}

/** Packs the right factor once, where each block would otherwise copy it again. */
function withPackedRight(program: ProgramBuilder, problem: ContractProblem): ContractProblem {
  if (problem.panels || problem.arithmetic || problem.rightValue) return problem;
  return packRight(program, problem, loadFloat(problem.right), axesWith(problem, 'reduced'));
}
