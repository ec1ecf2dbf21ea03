// A model of the time that a contraction takes on the matrix units of subgroups, in cycles of a compute unit. Its
// constants are a least-squares fit to timings of products and convolutions on an H100, over the whole range of tilings.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import { MATRIX_ELEMENT_BYTES, PIECE_BYTES } from '@tsdnn/kernel/lean';
import { overlapped, residentGroups, SUBGROUPS_PER_CYCLE, unitGroupsOf, type Workload } from '../cost.js';
import { localBytes, type MatrixTiling, matrixThreadsOf, type Supply, stagedRegisters } from './tiling.js';

/** What a compute unit gets through in a cycle. Products count once for each byte of a factor. */
const RATE = { products: 2210, localBytes: 134, globalBytes: 66, results: 35, exchangedSums: 9.4 };

/** What each part of a step costs a thread. A factor that passes through registers pays for each piece. */
const INSTRUCTIONS = { step: 67, load: 20, bound: 3.3, heldPiece: 50 };

/** The cycles that a group waits for each of these. Other groups can fill them. No products hide a load that is decoded. */
const LATENCY = { launch: 1500, group: 830, load: 286, decodedLoad: 1000, secondBarrier: 131 };

/** For each step past the first fill, by the stages of copies. These are timed in models, whose factors are not in cache. */
const COPY_LATENCY: Readonly<Record<number, number>> = { 2: 1200, 3: 300, 4: 34 };

/** The share of a step's products and instructions that a group cannot overlap with each other. */
const SERIAL_SHARE = 0.53;

/** Filling a stage before the first product costs this much of a step. */
const FILLING_STEPS = 0.54;

/** With only one copy in flight, even groups that take turns stall now and then. */
const TWO_STAGE_SLOWDOWN = 1.06;

/** The lines of a window's tile are short, and lie apart. */
const WINDOW_SLOWDOWN = 1.25;

/** How much longer a driver's own loads and stores of opaque matrices take. */
const OPAQUE_SLOWDOWN = { factors: 1.7, sums: 2.4 };

/** For addresses and counters. */
const SPARE_REGISTERS = 40;

/** OpenCL and WebGPU give one group less local memory than its compute unit has, and do not tell how much that is. */
const UNIT_LOCAL_BYTES = 224 * 1024;

/** Works out what depends on the kernel alone, and gives the cycles as a function of the sizes. */
export function matrixCostOf(
  supply: Supply,
  tiling: MatrixTiling,
  capabilities: WorkGroupCapabilities,
): (workload: Workload) => number {
  const { height, width, depth, ownHeight, ownWidth, slices, stages } = tiling;
  const { unit, transfers } = supply;
  const threads = matrixThreadsOf(tiling, unit);
  const elementBytes = MATRIX_ELEMENT_BYTES[transfers[0].type];
  const slowdown = unit.layout === 'opaque' ? OPAQUE_SLOWDOWN : { factors: 1, sums: 1 };

  let [globalBytes, instructions] = [0, INSTRUCTIONS.step];
  transfers.forEach(({ factor: { access, vector }, method }, at) => {
    const elements = [height, width][at] * depth;
    const loads = Math.ceil(elements / vector.lanes / threads);
    const pieces = method === 'copy' ? 0 : Math.ceil((elements * elementBytes) / PIECE_BYTES / threads);
    globalBytes += (elements * bitsOf(access.dtype)) / 8;
    instructions += loads * (INSTRUCTIONS.load + INSTRUCTIONS.bound * access.bounds.length);
    instructions += pieces * INSTRUCTIONS.heldPiece;
  });
  const sums = height * width;
  const multiplying = (sums * depth * elementBytes) / RATE.products;
  const localLines = sums / ownHeight + sums / ownWidth + height + width;
  const isCopied = transfers.every(({ method }) => method === 'copy');
  const busy =
    (isCopied && stages === 2 ? TWO_STAGE_SLOWDOWN : 1) *
    (transfers.some(({ isRepeated }) => isRepeated) ? WINDOW_SLOWDOWN : 1) *
    overlapped([
      multiplying,
      (localLines * depth * elementBytes * slowdown.factors) / RATE.localBytes,
      globalBytes / RATE.globalBytes,
      (instructions * threads) / (SUBGROUPS_PER_CYCLE * capabilities.subgroupSize),
    ]);
  const serial = SERIAL_SHARE * (multiplying + instructions);
  const loading = transfers.some(({ method }) => method === 'decoded') ? LATENCY.decodedLoad : LATENCY.load;
  const waiting = isCopied ? COPY_LATENCY[stages] : loading + (stages === 1 ? LATENCY.secondBarrier : 0);
  const storing = sums * (1 / RATE.results + slices / RATE.exchangedSums) * slowdown.sums;

  const fragments = (ownHeight * ownWidth) / unit.threads + (ownHeight + ownWidth) / 2;
  const residents = Math.min(
    residentGroups(threads, SPARE_REGISTERS + fragments + stagedRegisters(tiling, supply)),
    Math.floor(Math.max(UNIT_LOCAL_BYTES, capabilities.localMemoryBytes) / localBytes(tiling, supply)),
  );

  return (workload) => {
    const groups = unitGroupsOf(workload, tiling, capabilities);
    const steps = Math.ceil(workload.terms / depth);
    const filled = steps + FILLING_STEPS * stages;
    const waits = isCopied ? Math.max(0, steps - stages) : steps;
    const alone = LATENCY.group + filled * serial + waits * waiting + storing;
    return LATENCY.launch + overlapped([groups * (filled * busy + storing), Math.ceil(groups / residents) * alone]);
  };
}
