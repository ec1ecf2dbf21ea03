// Contractions on the matrix units of subgroups. Each factor has a ring of tiles in local memory, which is filled some
// steps ahead of the products, with one barrier in each step.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import {
  CopyBuilder,
  type Generated,
  type Input,
  type LocalTile,
  laneList,
  SWIZZLE_ALIGNMENT,
  WORD_BYTES,
} from '@tsdnn/kernel/lean';
import type { ContractProblem } from '../../../../problem/problem.js';
import type { LaunchDetails } from '../../../context.js';
import { GroupContext } from '../../group-context.js';
import { forEachTile, stepsOf } from '../grid.js';
import { Stager } from './stager.js';
import { SubgroupSums } from './sums.js';
import { localBytes, type MatrixTiling, matrixThreadsOf, ringLengthOf, type Supply } from './tiling.js';
import { tileLayoutOf, withTransferredTypes } from './transfer.js';

export function generateMatrixContract(
  problem: ContractProblem,
  capabilities: WorkGroupCapabilities,
  supply: Supply,
  tiling: MatrixTiling,
): Generated<LaunchDetails> {
  const { height, width, depth, stages } = tiling;
  const { unit, transfers } = supply;
  const declared = withTransferredTypes(problem, transfers);
  const threads = matrixThreadsOf(tiling, unit);
  const context = new GroupContext(declared, capabilities, `contract_matrix_${height}x${width}x${depth}`, threads);
  const { builder } = context;
  const factors = transfers.map(({ factor }) => factor);
  const lengths = [height, width];
  const steps = stepsOf(context, depth);
  const local = builder.local('s32', localBytes(tiling, supply) / WORD_BYTES, SWIZZLE_ALIGNMENT);
  const layouts = transfers.map((transfer, at) => tileLayoutOf(transfer, unit, lengths[at], depth));
  // A swizzled ring comes first, where it is aligned.
  const last = layouts[1].isSwizzled ? 0 : 1;
  const lastStart = ringLengthOf(transfers[1 - last], tiling) * layouts[1 - last].byteLength;
  const tileOf = (at: number, step: Input): LocalTile => {
    const stage = builder.rem(step, ringLengthOf(transfers[at], tiling));
    const offset = builder.mul(stage, layouts[at].byteLength / WORD_BYTES);
    return { ...layouts[at], buffer: local, start: builder.add(offset, at === last ? lastStart / WORD_BYTES : 0) };
  };
  const tilesOf = (step: Input): LocalTile[] => transfers.map((_, at) => tileOf(at, step));
  const [copied, held] = [true, false].map((isCopy) =>
    laneList(transfers.length).filter((at) => (transfers[at].method === 'copy') === isCopy),
  );
  const copies = copied.length > 0 ? new CopyBuilder(builder) : undefined;

  forEachTile(context, factors, lengths, (position) => {
    const { batch, blocks } = position;
    const stagers = transfers.map(
      (transfer, at) => new Stager(context, transfer, { batch, block: blocks[at], length: lengths[at], depth }),
    );
    const sums = new SubgroupSums(context, supply, tiling);
    const copy = (step: Input): void => {
      for (const at of copied) stagers[at].fetch(step, tileOf(at, step));
      copies?.commitCopies();
    };
    const fetch = (step: Input): void => {
      for (const at of held) stagers[at].fetch(step, tileOf(at, step));
    };
    /** After it the tiles of `step` are whole, and nobody reads those before them any more. */
    const enter = (step: Input, copiesInFlight: number): void => {
      if (stages === 1) builder.barrier();
      for (const at of held) stagers[at].put(tileOf(at, step));
      copies?.awaitCopies(copiesInFlight);
      builder.barrier();
      fetch(builder.add(step, 1));
    };

    fetch(0);
    for (const step of laneList(stages)) copy(step);
    enter(0, stages - 1);
    sums.begin(tilesOf(0));
    builder.loop(0, steps, 1, (step) => {
      sums.multiplyStep(tilesOf(step), () => {
        enter(builder.add(step, 1), stages - 2);
        copy(builder.add(step, stages));
        sums.begin(tilesOf(builder.add(step, 1)));
      });
    });
    copies?.awaitCopies();
    sums.finish(local, position);
  });
  return context.finish();
}
