// Chooses how a GPU runs attention: on matrix units, on plain arithmetic, or not as one kernel at all.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { type Attention, sizeAlong, splitStatistics } from '../../../problem/attention.js';
import * as extent from '../../../problem/extent.js';
import { accessesOf } from '../../../problem/pipeline.js';
import { axesWith, type Problem, sizeOf } from '../../../problem/problem.js';
import type { TemporaryFactory } from '../../split.js';
import { factorTypeOf, withPlainOperands } from './matrix/operands.js';
import { type MatrixPlan, planMatrices } from './matrix/plan.js';
import { suitsPlainKernel } from './plain/tiling.js';
import { splitKeys } from './split-keys.js';

/** Each has a step's keys or values in flight, and this many keep memory busy. */
const SUBGROUPS_PER_COMPUTE_UNIT = 6;

const STEPS_PER_LAUNCH = 3;

/** For fewer, as in decoding, copying the keys and values would take longer than multiplying them where they are. */
const ROWS_WORTH_COPIES = 8;

/** Copies of the keys and values, or the statistics of parts, add this many to a kernel's buffers. */
const SPARE_BUFFERS = 4;

export function splitAttention(
  attention: Attention,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): (Problem | Attention)[] | undefined {
  const { sources, targets } = accessesOf(attention);
  const buffers = new Set([...sources, ...targets].map((access) => access.buffer));
  const room = capabilities.maxKernelBuffers - 1 - buffers.size;
  if (room < 0) return undefined;
  const type = room >= SPARE_BUFFERS ? factorTypeOf(attention, capabilities) : undefined;
  const plain = type && withPlainOperands(attention, type, temporary);
  const plan = plain && planMatrices(plain.attention, capabilities);
  const rows = extent.typical(sizeOf(attention, axesWith(attention, 'row')));
  if (!plain || !plan || (plain.copies.length > 0 && rows < ROWS_WORTH_COPIES))
    return suitsPlainKernel(attention, capabilities) ? [attention] : undefined;
  const parts = partsFor(attention, plan, capabilities);
  if (parts === 1) return [...plain.copies, plain.attention];
  return [...plain.copies, ...splitKeys(plain.attention, parts, plan.keysPerStep, temporary)];
}

/** As many as fill the device, if they save more steps than a second kernel costs. */
function partsFor(
  attention: Attention,
  plan: MatrixPlan,
  { computeUnits, subgroupSize }: WorkGroupCapabilities,
): number {
  const steps = Math.ceil(extent.typical(sizeAlong(attention, 'key')) / plan.keysPerStep);
  const subgroups = (extent.typical(plan.blocks) * plan.units * plan.unit.threads) / subgroupSize;
  const most = Math.max(1, Math.floor((computeUnits * SUBGROUPS_PER_COMPUTE_UNIT) / subgroups));
  const stepsPerPart = Math.ceil(steps / most);
  const pays = steps - stepsPerPart > STEPS_PER_LAUNCH && splitStatistics(attention)[1].length === 0;
  return pays ? Math.ceil(steps / stepsPerPart) : 1;
}
