// Joins a contraction on a CPU with the kernels that make its rows, such as a depthwise convolution. A thread takes a
// block of rows through all of them, so the tensors between them stay in its cache, and the threads meet only once.

import type { VectorCapabilities } from '@tsdnn/core';
import { footprintOf } from '../families/analysis.js';
import { taskTarget } from '../families/vector/grid.js';
import { FLOAT_BYTES } from '../math/float-bits.js';
import type { Access } from '../problem/access.js';
import * as extent from '../problem/extent.js';
import { extremes } from '../problem/linear.js';
import { axesWith, type ContractProblem, type Problem, sourcesOf, spaceOf, varyingAxes } from '../problem/problem.js';
import { simplify } from '../problem/simplify.js';
import type { ProgramBuffer } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { findUnsplit, findUsers, soleUsers } from '../program/users.js';
import { chooseBlock, cutsAt, inBlock, type LocalAccess } from './blocks.js';

/** Each block reads all the weights. It takes so many rows to hide that, where they are small and where they are not. */
const FEWEST_ROWS = { small: 24, large: 48 };
const SMALL_WEIGHTS_SHARE = 1 / 8;

/** Of the level 2 cache. A block's rows are few where the weights stay there too, and no window spans several lines. */
const SMALL_BLOCK_SHARE = 1 / 8;
const LARGE_BLOCK_SHARE = 3 / 8;

/** Of the threads' time. Separate kernels share their work more finely. */
const LEAST_BUSY_SHARE = 0.85;

/** A problem, and its axes along the rows from outermost to innermost. */
interface Stage {
  readonly problem: Problem;
  readonly rows: readonly number[];
}

/** For a whole program in which each tensor is written once. */
export function fuseRows(program: ProgramBuilder): void {
  const { capabilities } = program.engine;
  if (capabilities.schedule !== 'vector') return;
  const [usersOf, unsplit] = [findUsers(program), findUnsplit(program)];
  const writerOf = ({ buffer, dtype }: Access): Problem | undefined => {
    const [writer] = soleUsers(buffer, usersOf, unsplit);
    if (dtype !== 'f32' || !writer || writer.family === 'contract') return undefined;
    // A kernel that checks indices must keep its own name for the error.
    return sourcesOf(writer).every(({ lookups }) => lookups.length === 0) ? writer : undefined;
  };
  const replacements = new Map<Problem, (() => void) | undefined>();
  for (const last of unsplit) {
    if (last.family !== 'contract') continue;
    for (const { earlier, stages } of choicesFor(last, writerOf)) {
      const block = stages && chooseRows(stages, capabilities);
      if (!block) continue;
      for (const problem of earlier) replacements.set(problem, undefined);
      replacements.set(last, () => addStages(program, stages, block));
      break;
    }
  }
  program.replace(replacements);
}

/** The pipelines that could end in `last`, from the best on, each with the other problems that it would take in. */
function* choicesFor(
  last: ContractProblem,
  writerOf: (access: Access) => Problem | undefined,
): Generator<{ readonly earlier: readonly Problem[]; readonly stages: Stage[] | undefined }> {
  const grouped = withGroupsInside(last);
  if (grouped) yield { earlier: [], stages: [grouped] };
  const writer = writerOf(last.left);
  if (!writer) return;
  if (last.isPaired) {
    const maker = writerOf(sourcesOf(writer)[0]);
    if (maker) yield { earlier: [maker, writer], stages: linked([maker, writer, last]) };
    // Without the axes of a window's lines, blocks can be more even.
    yield { earlier: [writer], stages: linked([simplify(writer), simplify(last)]) };
  }
  yield { earlier: [writer], stages: linked([writer, last]) };
}

function sizesOf({ problem, rows }: Stage): number[] {
  return rows.map((axis) => problem.axes[axis].size as number);
}

/** A grouped convolution by itself would go over the picture once for each group, and share the groups among threads. */
function withGroupsInside(problem: ContractProblem): Stage | undefined {
  const stepOf = (axis: number): number => extent.typical(problem.stores[0].target.address.coefficients[axis]);
  const [groups, rows] = (['kept', 'row'] as const).map((role) => varyingAxes(problem, axesWith(problem, role)));
  const isInside = groups.length === 1 && rows.length > 1 && rows.every((row) => stepOf(row) > stepOf(groups[0]));
  if (!isInside || problem.isPaired || !extent.areConcrete(spaceOf(problem))) return undefined;
  return { problem, rows: rows.sort((a, b) => stepOf(b) - stepOf(a)) };
}

/** The stages, if each problem but the last writes dense rows, and the next reads only its own row of them. */
function linked(problems: readonly Problem[]): Stage[] | undefined {
  const last = problems[problems.length - 1] as ContractProblem;
  if (!extent.areConcrete(spaceOf(last))) return undefined;
  const stepOf = (axis: number): number => extent.typical(last.left.address.coefficients[axis]);
  const rows = varyingAxes(last, axesWith(last, 'kept', 'row')).sort((a, b) => stepOf(b) - stepOf(a));
  const stages: Stage[] = [{ problem: last, rows }];
  for (const problem of problems.slice(0, -1).reverse()) {
    const [reader] = stages;
    const [{ target }] = problem.stores;
    const reads = sourcesOf(reader.problem).filter(({ buffer }) => buffer === target.buffer);
    const own = reader.rows.map((row) =>
      problem.axes.findIndex(
        ({ size, role }, axis) =>
          role === 'kept' &&
          size === reader.problem.axes[row].size &&
          target.address.coefficients[axis] === reads[0].address.coefficients[row],
      ),
    );
    const writer = { problem, rows: own };
    if (rows.length === 0 || own.includes(-1) || !extent.areConcrete(spaceOf(problem))) return undefined;
    if (!keepsToRows(writer, target) || !reads.every((read) => keepsToRows(reader, read))) return undefined;
    stages.unshift(writer);
  }
  return stages;
}

/** Whether the buffer is one row for each point of the stage's rows, in their order, and the access stays in its own. */
function keepsToRows(stage: Stage, { address, bounds, lookups, buffer }: Access): boolean {
  const sizes = sizesOf(stage);
  const length = extent.typical(buffer.byteLength) / FLOAT_BYTES;
  const steps = sizes.map((_, at) => length / extent.typical(extent.product(sizes.slice(0, at + 1))));
  const row = spaceOf(stage.problem).map((size, axis) => (stage.rows.includes(axis) ? 1 : size));
  const [first, end] = extremes(address, row).map(extent.typical);
  const isDense = stage.rows.every((axis, at) => address.coefficients[axis] === steps[at]);
  return isDense && bounds.length + lookups.length === 0 && first >= 0 && end < steps[steps.length - 1];
}

/** The tensors between the stages. */
function buffersOf(stages: readonly Stage[]): ProgramBuffer[] {
  return stages.slice(0, -1).map(({ problem }) => problem.stores[0].target.buffer);
}

/** The size of a block along each axis of the rows, if there are enough for each thread to have its own. */
function chooseRows(stages: readonly Stage[], capabilities: VectorCapabilities): number[] | undefined {
  const { computeUnits, level2Bytes, localMemoryBytes } = capabilities;
  const last = stages[stages.length - 1].problem as ContractProblem;
  const sizes = sizesOf(stages[0]);
  const count = extent.typical(extent.product(sizes));
  const kept = stages.length > 1 ? buffersOf(stages) : [last.left.buffer];
  const rowBytes = kept.reduce((sum, { byteLength }) => sum + extent.typical(byteLength), 0) / count;
  const weightsShare = footprintOf(last, last.right) / level2Bytes;
  const [{ problem: first }] = stages;
  const onlyBalances = first.family === 'reduce' && first.balancesRows === true;
  const fitting =
    (level2Bytes * (onlyBalances && weightsShare <= 1 / 2 ? SMALL_BLOCK_SHARE : LARGE_BLOCK_SHARE)) / rowBytes;
  const wanted = Math.min(Math.ceil(count / computeUnits), Math.max(2 * FEWEST_ROWS.large, fitting));
  const block = chooseBlock(sizes, wanted, computeUnits);
  const rows = extent.typical(extent.product(block));
  const blocks = sizes.reduce((all, size, at) => all * Math.ceil(size / block[at]), 1);
  const busyShare = count / (Math.ceil(blocks / computeUnits) * computeUnits * rows);
  const isWorthIt =
    busyShare >= LEAST_BUSY_SHARE &&
    rows >= FEWEST_ROWS[weightsShare <= SMALL_WEIGHTS_SHARE ? 'small' : 'large'] &&
    taskTarget(last, capabilities) >= computeUnits;
  // A block that reaches past the end would have checks in the loops over a window.
  const isEven = block.every((size, at) => sizes[at] % size === 0);
  return isWorthIt && (isEven || onlyBalances) && rows * rowBytes <= localMemoryBytes / 2 ? block : undefined;
}

function addStages(program: ProgramBuilder, stages: readonly Stage[], block: readonly number[]): void {
  const sizes = sizesOf(stages[0]);
  const [count, rows] = [sizes, block].map((all) => extent.typical(extent.product(all)));
  const blocks = sizes.map((size, at) => Math.ceil(size / block[at]));
  program.addPipeline(blocks, (position) => {
    const locals = new Map(
      buffersOf(stages).map((buffer) => [
        buffer,
        program.temporary('f32', [rows, extent.typical(buffer.byteLength) / FLOAT_BYTES / count]).buffer,
      ]),
    );
    const localAccess: LocalAccess = (access) => {
      const buffer = locals.get(access.buffer);
      return buffer && { ...access, buffer };
    };
    for (const { problem, rows: axes } of stages)
      program.add(inBlock(problem, cutsAt(position, block, axes), localAccess));
  });
}
