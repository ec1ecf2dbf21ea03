// A model of the time that a contraction takes on warpgroups, in cycles of a compute unit. Its constants are a
// least-squares fit to timings of products and convolutions on an H100, over the whole range of tilings.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, MATRIX_ELEMENT_BYTES } from '@tsdnn/kernel/lean';
import * as extent from '../../../../problem/extent.js';
import { costOf } from '../../../analysis.js';
import { boxLayoutOf } from '../../boxes/box-mover.js';
import type { BoxView } from '../../boxes/view.js';
import { SECTOR_BYTES } from '../../device.js';
import { overlapped, unitGroupsOf, type Workload } from '../cost.js';
import { tileCount, type WarpgroupPlan } from './tiling.js';

/** One product takes so long for each column, or for each line of its factors that it reads, whichever is more. */
const PRODUCT = { column: 0.53, line: 0.26 };

/** The bytes that reach one compute unit in a cycle, and its share of what the cache gives to and takes from all at once. */
const RATE = { unit: 90, cache: 42, results: 24 };

/** A short line takes as long as one of so many bytes, and one that lies in two cache lines takes so many more. */
const LINE = { leastBytes: 87, straddlingBytes: 80 };

/**
 * What a line costs the cache, beside one of the height's factor. Neighbouring groups ask for the same lines of the
 * width's together, which saves nothing if those start within sectors. Traffic also takes power from the units, which
 * then slow down.
 */
const TRAFFIC = { window: 1.2, width: 0.44, cutWidth: 1, slowdown: 0.13 };

/**
 * To issue a step and each of its boxes; for a stage to arrive, plus a share of its step; and to end a line with zeros
 * past the sum, in the height's factor and in the width's, whose lines many groups ask for at once.
 */
const LATENCY = { step: 163, box: 19, arrival: 730, busyShare: 0.3, zeros: 1.2, sharedZeros: 18 };

/** The stages that are not in flight, since they are multiplied or not yet released. */
const HELD_STAGES = 1.5;

/** A launch takes longer if it finds no room to start while the one before it runs. */
const LAUNCH = { early: 1670, late: 2200 };

/**
 * The epilogue of a tile, of a chunk, and of a thread's sum with each of its operations. A lone team waits longer for
 * its instructions. Where two groups share a unit, only a part of it delays the other one.
 */
const STORING = { tile: 260, chunk: 280, sum: 6.1, operation: 1.5, lone: 1.25, shared: 0.63 };

export function estimateWarpgroupCycles(
  workload: Workload,
  plan: WarpgroupPlan,
  capabilities: WorkGroupCapabilities,
): number {
  const { tiling, views } = plan;
  const { height, width, depth, residents, stages } = tiling;
  const tiles = tileCount(workload, tiling);
  const unitTiles = unitGroupsOf(workload, tiling, capabilities);
  const steps = Math.ceil(workload.terms / depth);
  const busy = stepCycles(workload, plan, tiles / (unitTiles * capabilities.computeUnits || 1));
  const boxes = views.reduce((sum, { inner, lineLength }) => sum + inner.length / lineLength, 0);
  const inFlight = steps * unitTiles > stages ? stages - HELD_STAGES : Math.max(1, steps);
  const arriving = (LATENCY.arrival + LATENCY.busyShare * busy) / inFlight;
  const step = overlapped([busy, LATENCY.step + LATENCY.box * boxes, arriving]);
  const missingBytes = (steps * depth - workload.terms) * MATRIX_ELEMENT_BYTES[plan.types[0]];
  const zeros =
    (LATENCY.zeros * height + LATENCY.sharedZeros * width) * Math.ceil(missingBytes / boxLayoutOf(views[1]).lineBytes);
  const storing = storingCycles(workload, plan);

  const one = steps * step + zeros + storing;
  const two = residents === 1 ? 2 * one : Math.max(one, 2 * (steps * busy + zeros + STORING.shared * storing));
  const startsEarly = 2 * tiles <= capabilities.computeUnits || unitTiles < residents;
  return (startsEarly ? LAUNCH.early : LAUNCH.late) + Math.floor(unitTiles / 2) * two + (unitTiles % 2) * one;
}

/** What one step takes of a compute unit and the cache, while the share `load` of all units is at work. */
function stepCycles(workload: Workload, { unit, types, tiling, views }: WarpgroupPlan, load: number): number {
  const { height, width, depth } = tiling;
  const termBytes = depth * MATRIX_ELEMENT_BYTES[types[0]];
  const [rows, columns] = [Math.min(height, workload.height), Math.min(width, workload.width)];
  const product = Math.max(PRODUCT.column * width, PRODUCT.line * (unit.rows + width));
  const multiplying = (depth / unit.terms) * (height / unit.rows) * product;
  const [down, across] = [rows, columns].map((lines, at) => lines * chargedBytes(views[at], termBytes));
  const fetching =
    (load *
      (down * (views[0].window ? TRAFFIC.window : 1) +
        across * (pitchBytesOf(views[1]) % SECTOR_BYTES === 0 ? TRAFFIC.width : TRAFFIC.cutWidth))) /
    RATE.cache;
  return overlapped([multiplying + TRAFFIC.slowdown * fetching, (down + across) / RATE.unit, fetching]);
}

/** What `bytes` of a factor count as, by the length of its lines and the cache lines that they straddle. */
function chargedBytes(view: BoxView, bytes: number): number {
  const { lineBytes } = boxLayoutOf(view);
  const straddling =
    Math.max(0, lineBytes - extent.greatestCommonDivisor(pitchBytesOf(view), BANK_ROW_BYTES)) / BANK_ROW_BYTES;
  return (bytes / lineBytes) * (Math.max(lineBytes, LINE.leastBytes) + LINE.straddlingBytes * straddling);
}

function pitchBytesOf({ dimensions, access }: BoxView): number {
  return (extent.typical(dimensions[1].stride) * bitsOf(access.dtype)) / 8;
}

function storingCycles({ problem }: Workload, { unit, tiling, outlets }: WarpgroupPlan): number {
  const { height, width, teams } = tiling;
  const operations = costOf(problem.stores.map(({ value }) => value));
  const chunks = (height / unit.rows / teams) * (width / outlets.columns);
  const issuing = ((height * width) / unit.threads) * (STORING.sum + STORING.operation * operations);
  const bytes = problem.stores.reduce((sum, { target }) => sum + (height * width * bitsOf(target.dtype)) / 8, 0);
  return (
    STORING.tile + overlapped([chunks * STORING.chunk + issuing * (teams > 1 ? 1 : STORING.lone), bytes / RATE.results])
  );
}
