// A model of the time that a contraction takes on the matrix units of subgroups, in cycles of a compute unit. Its
// constants are a least-squares fit to timings on an H100, over the whole range of tilings.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { bitsOf } from '@tsdnn/core';
import { MATRIX_ELEMENT_BYTES } from '@tsdnn/kernel';
import { overlapped, residentGroups, type Workload } from '../cost.js';
import { localBytes, type MatrixTiling, matrixThreadsOf, roundHeight, type Supply, stagedRegisters } from './tiling.js';

export function estimateMatrixCycles(
  workload: Workload,
  supply: Supply,
  tiling: MatrixTiling,
  capabilities: WorkGroupCapabilities,
): number {
  const { height, width, depth, ownHeight, ownWidth, slices, stages } = tiling;
  const { unit, transfers } = supply;
  const threads = matrixThreadsOf(tiling, unit);
  const depthBytes = depth * MATRIX_ELEMENT_BYTES[transfers[0].type];
  const steps = Math.ceil(workload.terms / depth);
  const groups = workload.batches * Math.ceil(workload.height / height) * Math.ceil(workload.width / width);
  const unitGroups = Math.ceil(groups / capabilities.computeUnits);
  const registers =
    40 + (ownHeight * ownWidth) / unit.threads + (ownHeight + ownWidth) / 2 + stagedRegisters(tiling, supply);
  const resident = Math.min(residentGroups(threads, registers), Math.floor(228_000 / localBytes(tiling, supply)));
  const waves = Math.ceil(unitGroups / Math.max(1, resident));
  let [bytes, loads] = [0, 0];
  transfers.forEach(({ factor }, at) => {
    const elements = [height, width][at] * depth;
    bytes += (elements * bitsOf(factor.access.dtype)) / 8;
    loads += elements / factor.vector.lanes;
  });
  const multiplying = (height * width * depthBytes) / 2500;
  const reading = (((height * width) / ownHeight + (height * width) / ownWidth + height + width) * depthBytes) / 128;
  const step = overlapped([multiplying, reading, bytes / 28, loads / 10]);
  const latency = 150 + 700 / (transfers.every(({ method }) => method === 'copy') ? stages - 1 : 1);
  const storing = (waves * 600 * height) / roundHeight(tiling, supply) + (unitGroups * height * width * slices) / 16;
  return overlapped([unitGroups * steps * step, waves * steps * latency]) + waves * 1000 + storing;
}
