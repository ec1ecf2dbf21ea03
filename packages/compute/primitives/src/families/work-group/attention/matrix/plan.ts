// How attention is cut into blocks for a matrix unit: the rows of a group, and the keys of a step.
import type { MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, COOPERATIVE_FEATURES } from '@tsdnn/kernel';
import type { Access } from '../../../../problem/access.js';
import { type Attention, accessOf, axisOf, type HalfType, sizeAlong } from '../../../../problem/attention.js';
import type { Extent } from '../../../../problem/extent.js';
import * as extent from '../../../../problem/extent.js';
import { axesWith, sizeOf, spaceOf } from '../../../../problem/problem.js';
import { type BoxView, boxViewOf } from '../../boxes/view.js';
import { ceilPowerOfTwo } from '../../device.js';
import { HALF_BYTES, unitFor } from './operands.js';
import { analyzeScores, type Scores, variesAlong } from './scores.js';

/** The keys or the values of one step, as they lie in local memory. */
export interface Operand {
  readonly access: Access;
  /** The axis along which one runs. */
  readonly inner: 'depth' | 'column';
  /** The elements of one that the unit reads. */
  readonly width: number;
  readonly lineBytes: number;
  /** The lines that each takes. */
  readonly panels: number;
}

export interface MatrixPlan {
  readonly unit: MatrixUnit;
  readonly type: HalfType;
  readonly scores: Scores;
  readonly operands: readonly [keys: Operand, values: Operand];
  /** The axes along which a group's rows run, and the others of the result. */
  readonly rowAxes: readonly number[];
  readonly batchAxes: readonly number[];
  /** Those of a group, each with rows of its own. */
  readonly units: number;
  readonly rowBlocks: Extent;
  /** The blocks of rows in the whole batch. */
  readonly blocks: Extent;
  readonly keysPerStep: number;
  /** Of an asynchronous unit's keys, and of its values. */
  readonly stages: number;
  /** Whether the queries lie in local memory, which leaves their registers to wide heads. */
  readonly stagesQueries: boolean;
  /** For an asynchronous unit: the operands as the copy engine sees them. */
  readonly views?: readonly BoxView[];
}

const KEY_CHOICES = [128, 96, 80, 64, 48, 32, 16];

/** Of a thread's registers, those that fragments may take. */
const FRAGMENT_REGISTERS = 216;

const WIDEST_HELD_QUERY = 128;

/** A synchronous unit needs several groups at a time on a compute unit, to cover its waits and its softmax. */
const MOST_SYNCHRONOUS_KEYS = 64;
const SYNCHRONOUS_UNITS = [4, 2, 1];

/** Two warpgroups take turns: one multiplies while the other does its softmax. */
const ASYNCHRONOUS_UNITS = [2, 1];

/** One stage is read while the next is filled. More cover the latency of memory. */
const FEWEST_STAGES = 2;
const MOST_STAGES = 3;

/** With fewer keys, a pipeline has hardly started when it ends. */
const KEYS_WORTH_A_PIPELINE = 160;

/** A run of rows this long is worth blocks of its own, which can then skip the keys that a causal mask hides. */
const LONG_RUN = 48;

/** Alignment and barriers. */
const SPARE_LOCAL_BYTES = 2048;

export function bytesPerKey({ lineBytes, panels }: Operand): number {
  return lineBytes * panels;
}

/** For attention with plain operands. It gives nothing only if no block of keys fits local memory. */
export function planMatrices(attention: Attention, capabilities: WorkGroupCapabilities): MatrixPlan | undefined {
  const type = attention.factorType as HalfType;
  const typical = (axes: readonly number[]): number => extent.typical(sizeOf(attention, axes));
  const allRows = axesWith(attention, 'row').sort((a, b) => typical([a]) - typical([b]));
  const run = allRows.slice(-1).filter((axis) => allRows.length === 1 || typical([axis]) >= LONG_RUN);
  const scores = analyzeScores(attention, allRows.slice(0, allRows.length - run.length));
  const followsRun = run.some((axis) => scores.limits.some(({ gap }) => variesAlong(gap, axis)));
  const rowAxes = followsRun ? run : axesWith(attention, 'row');
  const batchAxes = [...axesWith(attention, 'kept'), ...allRows.filter((axis) => !rowAxes.includes(axis))];
  const keys = extent.typical(sizeAlong(attention, 'key'));

  const planFor = (unit: MatrixUnit | undefined): MatrixPlan | undefined => {
    if (!unit) return undefined;
    const operands = [operandOf(attention, 'depth', unit), operandOf(attention, 'column', unit)] as const;
    const blocksOf = (units: number): number => typical(batchAxes) * Math.ceil(typical(rowAxes) / (units * unit.rows));
    const choices = (unit.isAsynchronous ? ASYNCHRONOUS_UNITS : SYNCHRONOUS_UNITS).filter(
      (units) =>
        units === 1 ||
        (units * unit.rows < 2 * typical(rowAxes) && 2 * units * unit.threads <= capabilities.maxGroupSize),
    );
    // A synchronous group shares the copying among its threads, so a smaller one would be no quicker.
    const units = choices.find((count) => !unit.isAsynchronous || 2 * blocksOf(count) > capabilities.computeUnits) ?? 1;
    const stageBytes = bytesPerKey(operands[0]) + bytesPerKey(operands[1]);
    const stagesQueries = unit.isAsynchronous && operands[0].width > WIDEST_HELD_QUERY;
    const queryBytes = stagesQueries ? units * unit.rows * bytesPerKey(operands[0]) : 0;
    const held = (stagesQueries ? 0 : operands[0].width / 2) + operands[1].width;
    const keysPerStep = KEY_CHOICES.filter(
      (count) =>
        (unit.isAsynchronous || count <= MOST_SYNCHRONOUS_KEYS) &&
        // Sums take a register each, and factors half of one.
        ((held + count + count / 2) * unit.rows) / unit.threads <= FRAGMENT_REGISTERS &&
        count * stageBytes * (unit.isAsynchronous ? FEWEST_STAGES : 1) + queryBytes + SPARE_LOCAL_BYTES <=
          capabilities.localMemoryBytes,
    ).reduce((best, count) => (best && Math.ceil(keys / count) > Math.ceil(keys / best) ? best : count), 0);
    const room = capabilities.localMemoryBytes - queryBytes - SPARE_LOCAL_BYTES;
    const stages = Math.min(MOST_STAGES, Math.floor(room / (keysPerStep * stageBytes)));
    const rowBlocks = extent.ceilDivide(sizeOf(attention, rowAxes), units * unit.rows);
    const blocks = extent.multiply(sizeOf(attention, batchAxes), rowBlocks);
    return keysPerStep
      ? {
          unit,
          type,
          scores,
          operands,
          rowAxes,
          batchAxes,
          units,
          rowBlocks,
          blocks,
          keysPerStep,
          stages,
          stagesQueries,
        }
      : undefined;
  };

  const asynchronous = unitFor(capabilities, type, true);
  const pays = asynchronous && keys >= KEYS_WORTH_A_PIPELINE && 2 * typical(rowAxes) > asynchronous.rows;
  const pipelined = pays && capabilities.features.includes(COOPERATIVE_FEATURES.bulkCopies) && planFor(asynchronous);
  return (pipelined && withViews(attention, pipelined, capabilities)) || planFor(unitFor(capabilities, type, false));
}

function operandOf(attention: Attention, inner: 'depth' | 'column', { terms }: MatrixUnit): Operand {
  const width = Math.ceil(extent.concrete(sizeAlong(attention, inner)) / terms) * terms;
  const lineBytes = Math.min(BANK_ROW_BYTES, ceilPowerOfTwo(width * HALF_BYTES));
  const access = accessOf(inner === 'depth' ? attention.key : attention.value) as Access;
  return { access, inner, width, lineBytes, panels: Math.ceil((width * HALF_BYTES) / lineBytes) };
}

/** Gives nothing if the copy engine cannot fetch the keys and values. */
function withViews(
  attention: Attention,
  plan: MatrixPlan,
  capabilities: WorkGroupCapabilities,
): MatrixPlan | undefined {
  const lines = { axes: [axisOf(attention, 'key')], length: plan.keysPerStep, isExact: true };
  const views = plan.operands.flatMap((operand) => {
    const inner = {
      axes: [axisOf(attention, operand.inner)],
      length: bytesPerKey(operand) / HALF_BYTES,
      isExact: true,
    };
    const view = boxViewOf(operand.access, spaceOf(attention), inner, lines, capabilities);
    return view && !view.window && view.lineLength * HALF_BYTES === operand.lineBytes ? [view] : [];
  });
  const hasKeys = extent.range(sizeAlong(attention, 'key'))[0] > 0;
  return hasKeys && views.length === plan.operands.length ? { ...plan, views } : undefined;
}
