// How attention is cut into blocks for a matrix unit: the rows of a group, and the keys of a step.
import type { MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, COOPERATIVE_FEATURES, MATRIX_ELEMENT_BYTES } from '@tsdnn/kernel/lean';
import type { Access } from '../../../../problem/access.js';
import { type Attention, accessOf, axisOf, type FloatFactor, sizeAlong } from '../../../../problem/attention.js';
import { type Expression, nodesOf } from '../../../../problem/expression.js';
import * as extent from '../../../../problem/extent.js';
import { sizeOf, spaceOf } from '../../../../problem/problem.js';
import { type BoxView, boxViewOf } from '../../boxes/view.js';
import { ceilPowerOfTwo } from '../../device.js';
import { arrangeRows, cutRows, type RowPlan } from '../row-block.js';
import { variesAlong } from '../scores.js';
import { unitFor } from './operands.js';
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

export interface MatrixPlan extends Stepping, RowPlan {
  readonly unit: MatrixUnit;
  readonly type: FloatFactor;
  readonly operands: readonly [keys: Operand, values: Operand];
  /** Those of the score's loads that a thread starts before the product that it needs them for. */
  readonly earlyLoads: readonly Expression[];
  /** For an asynchronous unit: the operands as the copy engine sees them. */
  readonly views?: readonly BoxView[];
}

/** The columns that a synchronous unit loads and multiplies at a time. Every width is a multiple of it. */
export const STRIP = 16;

/** With fewer keys, a pipeline has hardly started when it ends. */
const KEYS_WORTH_A_PIPELINE = 160;

/** Each takes a register for every score. */
const MOST_EARLY_LOADS = 1;

export function bytesPerKey({ lineBytes, panels }: Operand): number {
  return lineBytes * panels;
}

/** For attention with plain operands. It gives nothing only if no step fits the device. */
export function planMatrices(attention: Attention, capabilities: WorkGroupCapabilities): MatrixPlan | undefined {
  const type = attention.factorType as FloatFactor;
  const typical = (axes: readonly number[]): number => extent.typical(sizeOf(attention, axes));
  const arrangement = arrangeRows(attention);
  const { scores, isCausal, rowAxes, batchAxes } = arrangement;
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
    const operands = [operandOf(attention, 'depth', type), operandOf(attention, 'column', type)] as const;
    const [widths, bytes] = [operands.map(({ width }) => width), operands.map(bytesPerKey)];
    const [batches, rows] = [batchAxes, rowAxes].map(typical);
    const sizes = {
      batches,
      rows,
      keys,
      widths,
      bytes,
      scoreLoads,
      isCausal,
      factorBytes: MATRIX_ELEMENT_BYTES[type],
    };
    const stepping = chooseStepping(unit, sizes, capabilities);
    if (!stepping) return undefined;
    const cut = cutRows(attention, arrangement, stepping.units * unit.rows, stepping.keysPerStep);
    return { ...stepping, ...cut, unit, type, operands, earlyLoads };
  };

  // It could not read values of 32 bits across their lines.
  const asynchronous = type === 'tf32' ? undefined : unitFor(capabilities, type, true);
  const pays = asynchronous && keys >= KEYS_WORTH_A_PIPELINE && 2 * typical(rowAxes) > asynchronous.rows;
  const pipelined = pays && capabilities.features.includes(COOPERATIVE_FEATURES.bulkCopies) && planFor(asynchronous);
  return (pipelined && withViews(attention, pipelined, capabilities)) || planFor(unitFor(capabilities, type, false));
}

function operandOf(attention: Attention, inner: 'depth' | 'column', type: FloatFactor): Operand {
  const width = Math.ceil(extent.concrete(sizeAlong(attention, inner)) / STRIP) * STRIP;
  const bytes = width * MATRIX_ELEMENT_BYTES[type];
  const lineBytes = Math.min(BANK_ROW_BYTES, ceilPowerOfTwo(bytes));
  const access = accessOf(inner === 'depth' ? attention.key : attention.value) as Access;
  return { access, inner, width, lineBytes, panels: Math.ceil(bytes / lineBytes) };
}

/** Gives nothing if the copy engine cannot fetch the keys and values. */
function withViews(
  attention: Attention,
  plan: MatrixPlan,
  capabilities: WorkGroupCapabilities,
): MatrixPlan | undefined {
  const lines = { axes: [axisOf(attention, 'key')], length: plan.keysPerStep, isExact: true };
  const elementBytes = MATRIX_ELEMENT_BYTES[plan.type];
  const views = plan.operands.flatMap((operand) => {
    const inner = {
      axes: [axisOf(attention, operand.inner)],
      length: bytesPerKey(operand) / elementBytes,
      isExact: true,
    };
    const view = boxViewOf(operand.access, spaceOf(attention), inner, lines, capabilities);
    return view && !view.window && view.lineLength * elementBytes === operand.lineBytes ? [view] : [];
  });
  const hasKeys = extent.range(sizeAlong(attention, 'key'))[0] > 0;
  return hasKeys && views.length === plan.operands.length ? { ...plan, views } : undefined;
}
