// How attention is cut into blocks for a matrix unit: the rows of a group, and the keys of a step.
import type { MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, COOPERATIVE_FEATURES } from '@tsdnn/kernel/lean';
import type { Access } from '../../../../problem/access.js';
import { type Attention, accessOf, axisOf, type HalfType, sizeAlong } from '../../../../problem/attention.js';
import { type Expression, nodesOf } from '../../../../problem/expression.js';
import type { Extent } from '../../../../problem/extent.js';
import * as extent from '../../../../problem/extent.js';
import { axesWith, sizeOf, spaceOf } from '../../../../problem/problem.js';
import { type BoxView, boxViewOf } from '../../boxes/view.js';
import { ceilPowerOfTwo } from '../../device.js';
import { HALF_BYTES, unitFor } from './operands.js';
import { analyzeScores, type Scores, variesAlong } from './scores.js';
import { chooseStepping, type Stepping } from './steps.js';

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

export interface MatrixPlan extends Stepping {
  readonly unit: MatrixUnit;
  readonly type: HalfType;
  readonly scores: Scores;
  readonly operands: readonly [keys: Operand, values: Operand];
  /** The axes along which a group's rows run, and the others of the result. */
  readonly rowAxes: readonly number[];
  readonly batchAxes: readonly number[];
  readonly rowBlocks: Extent;
  /** The blocks of rows in the whole batch. */
  readonly blocks: Extent;
  /** Those of the score's loads that a thread starts before the product that it needs them for. */
  readonly earlyLoads: readonly Expression[];
  /** For an asynchronous unit: the operands as the copy engine sees them. */
  readonly views?: readonly BoxView[];
}

/** With fewer keys, a pipeline has hardly started when it ends. */
const KEYS_WORTH_A_PIPELINE = 160;

/** A run of rows this long is worth blocks of its own, which can then skip the keys that a causal mask hides. */
const LONG_RUN = 48;

/** Each takes a register for every score. */
const MOST_EARLY_LOADS = 1;

export function bytesPerKey({ lineBytes, panels }: Operand): number {
  return lineBytes * panels;
}

/** For attention with plain operands. It gives nothing only if no step fits the device. */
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
  const earlyLoads = nodesOf([scores.value])
    .filter((node) => node.kind === 'load' && variesAlong(node, axisOf(attention, 'key')))
    .slice(0, MOST_EARLY_LOADS);
  // A thread's two rows share what does not vary between them.
  const scoreLoads = earlyLoads.reduce(
    (sum, node) => sum + (rowAxes.some((axis) => variesAlong(node, axis)) ? 1 : 1 / 2),
    0,
  );

  const planFor = (unit: MatrixUnit | undefined): MatrixPlan | undefined => {
    if (!unit) return undefined;
    const operands = [operandOf(attention, 'depth', unit), operandOf(attention, 'column', unit)] as const;
    const [widths, bytes] = [operands.map(({ width }) => width), operands.map(bytesPerKey)];
    const [batches, rows] = [batchAxes, rowAxes].map(typical);
    const workload = { batches, rows, keys, widths, bytes, scoreLoads, isCausal: followsRun };
    const stepping = chooseStepping(unit, workload, capabilities);
    if (!stepping) return undefined;
    const rowBlocks = extent.ceilDivide(sizeOf(attention, rowAxes), stepping.units * unit.rows);
    const blocks = extent.multiply(sizeOf(attention, batchAxes), rowBlocks);
    return { ...stepping, unit, type, scores, operands, rowAxes, batchAxes, rowBlocks, blocks, earlyLoads };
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
