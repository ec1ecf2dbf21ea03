// Chooses how a GPU runs attention: on matrix units, on plain arithmetic, or not as one kernel at all.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import {
  type Attention,
  accessOf,
  axisOf,
  type InnerAxis,
  sizeAlong,
  splitStatistics,
} from '../../../problem/attention.js';
import * as extent from '../../../problem/extent.js';
import { accessesOf } from '../../../problem/pipeline.js';
import { axesWith, type Problem, sizeOf } from '../../../problem/problem.js';
import { imaginedTemporary, type TemporaryFactory } from '../../split.js';
import { busyThreads } from '../device.js';
import { takesAs } from '../unit-types.js';
import { factorTypeOf, withPlainOperands } from './matrix/operands.js';
import { type MatrixPlan, planMatrices, STRIP } from './matrix/plan.js';
import { suitsPlainKernel } from './plain/tiling.js';
import { splitColumns } from './split-columns.js';
import { splitKeys } from './split-keys.js';

/** Each has a step's keys or values in flight, and this many keep memory busy. */
const SUBGROUPS_PER_COMPUTE_UNIT = 6;

const STEPS_PER_LAUNCH = 3;

/** For fewer, as in decoding, copying the keys and values would take longer than multiplying them where they are. */
const ROWS_WORTH_COPIES = 8;

/** Copies of the keys and values, or the statistics of parts, add this many to a kernel's buffers. */
const SPARE_BUFFERS = 4;

/** Each part works out all the scores again, so many narrow ones would gain little. */
const COLUMN_PARTS = [2, 3, 4];
const NARROWEST_PART = 64;

/** Up to so many scores for each element of a query and its result may lie in memory, which keeps that linear. */
const SCORES_PER_ELEMENT = 4;

/** For each thread of a busy device. */
const SCORES_WORTH_LAUNCHES = 4;

export function splitAttention(
  attention: Attention,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): (Problem | Attention)[] | undefined {
  const { sources, targets } = accessesOf(attention);
  const buffers = new Set([...sources, ...targets].map((access) => access.buffer));
  const room = capabilities.maxKernelBuffers - 1 - buffers.size;
  if (room < 0) return undefined;
  const onUnits = room >= SPARE_BUFFERS ? splitForUnits(attention, capabilities, temporary) : undefined;
  if (onUnits) return onUnits;
  return suitsPlainKernel(attention, capabilities) && !isBetterApart(attention, capabilities) ? [attention] : undefined;
}

function splitForUnits(
  attention: Attention,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): (Problem | Attention)[] | undefined {
  const type = factorTypeOf(attention, capabilities);
  if (!type) return undefined;
  const hasFewRows = extent.typical(sizeOf(attention, axesWith(attention, 'row'))) < ROWS_WORTH_COPIES;
  const narrowed = hasFewRows || splitStatistics(attention)[1].length > 0 ? [] : narrowings(attention);
  for (const candidate of [attention, ...narrowed]) {
    const imagined = withPlainOperands(candidate, type, imaginedTemporary);
    const plan = planMatrices(imagined.attention, capabilities);
    if (!plan) continue;
    if (imagined.copies.length > 0 && hasFewRows) return undefined;
    const parts = partsFor(imagined.attention, plan, capabilities);
    const { copies, attention: plain } = withPlainOperands(candidate, type, temporary);
    return [...copies, ...(parts === 1 ? [plain] : splitKeys(plain, parts, plan.keysPerStep, temporary))];
  }
  return undefined;
}

/** With ever fewer columns in a part, for values whose sums do not fit a thread's registers. */
function narrowings(attention: Attention): Attention[] {
  const columns = extent.concrete(sizeAlong(attention, 'column'));
  const chunks = COLUMN_PARTS.map((parts) => Math.ceil(columns / parts / STRIP) * STRIP);
  return chunks.filter((chunk) => chunk >= NARROWEST_PART).map((chunk) => splitColumns(attention, chunk));
}

/** Whether separate kernels would have matrix units and work enough, with scores not much larger than the operands. */
function isBetterApart(attention: Attention, capabilities: WorkGroupCapabilities): boolean {
  const { query, key, value, fpmath = 'strict' } = attention;
  const types = capabilities.compactKernels ? [] : (capabilities.matrixUnits ?? []).flatMap((unit) => unit.types);
  const dtypes = [query, key, value].map((element) => accessOf(element)?.dtype);
  const hasUnit = types.some((type) => dtypes.every((dtype) => dtype && takesAs(type, dtype, fpmath)));
  const longest = (inner: InnerAxis): number => extent.range(sizeAlong(attention, inner))[1];
  const scores = sizeOf(attention, [...axesWith(attention, 'kept', 'row'), axisOf(attention, 'key')]);
  return (
    hasUnit &&
    longest('key') <= SCORES_PER_ELEMENT * (longest('depth') + longest('column')) &&
    extent.typical(scores) >= SCORES_WORTH_LAUNCHES * busyThreads(capabilities)
  );
}

/** As many as fill the device, if they save more steps than a second kernel costs. */
function partsFor(attention: Attention, plan: MatrixPlan, capabilities: WorkGroupCapabilities): number {
  const { computeUnits, subgroupSize } = capabilities;
  const steps = Math.ceil(extent.typical(sizeAlong(attention, 'key')) / plan.keysPerStep);
  const subgroups = (extent.typical(plan.blocks) * plan.units * plan.unit.threads) / subgroupSize;
  const most = Math.max(1, Math.floor((computeUnits * SUBGROUPS_PER_COMPUTE_UNIT) / subgroups));
  const stepsPerPart = Math.ceil(steps / most);
  const pays = steps - stepsPerPart > STEPS_PER_LAUNCH && splitStatistics(attention)[1].length === 0;
  if (!pays) return 1;
  const parts = Math.ceil(steps / stepsPerPart);
  // A part may be too short for the only kind of unit that has room for the heads.
  const [inParts] = splitKeys(attention, parts, plan.keysPerStep, imaginedTemporary);
  return planMatrices(inParts, capabilities) ? parts : 1;
}
