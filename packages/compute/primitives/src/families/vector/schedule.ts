// The vector schedule: each group is a task for one CPU thread.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import { apply, load, RESULT, reduce } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem, type Problem, rewriteStores, sizeOf } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import { canVectorize } from '../analysis.js';
import { type ContextOpener, KernelContext, type LaunchDetails } from '../context.js';
import type { Schedule } from '../schedule.js';
import { canSplitReduction, splitEpilogue, splitReduction, type TemporaryFactory } from '../split.js';
import { ContractKernel } from './contract.js';
import { lanesOf } from './grid.js';
import { PipelineContext } from './pipeline.js';
import { RowKernel } from './rows.js';
import { TiledKernel } from './tiles.js';
import { chooseVectorization } from './vectorization.js';

/** A longer reduction is cut into parts: threads can share those, and no f32 sum grows until it loses its terms. */
const LONGEST_REDUCTION = 2 ** 16;
const TERMS_IN_A_PART = 2 ** 13;

export function vectorSchedule(capabilities: VectorCapabilities): Schedule {
  return {
    panelWidth: lanesOf(capabilities),
    split: (problem, temporary) =>
      problem.family === 'contract' ? splitContraction(problem, temporary) : splitLongReduction(problem, temporary),
    generate: (problem) =>
      build(problem, capabilities, (name) => new KernelContext(problem, capabilities, name)).finish(),
    generatePipeline(pipeline): Generated<LaunchDetails> {
      const context = new PipelineContext(pipeline, capabilities);
      context.forEachBlock(() => {
        for (const stage of pipeline.stages) build(stage, { ...capabilities, computeUnits: 1 }, () => context);
      });
      return context.finish();
    },
  };
}

function build(problem: Problem, capabilities: VectorCapabilities, open: ContextOpener): KernelContext {
  if (problem.family === 'contract') return new ContractKernel(problem, capabilities, open).build();
  const vector = chooseVectorization(problem, lanesOf(capabilities));
  const Kernel = problem.axes[vector.axis].role === 'reduced' ? RowKernel : TiledKernel;
  return new Kernel(problem, capabilities, vector, open).build();
}

function splitContraction(problem: ContractProblem, temporary: TemporaryFactory): Problem[] | undefined {
  const [column] = axesWith(problem, 'column');
  if (problem.axes[column].size === 1) return [asReduction(problem)];
  const isStorable = problem.stores.every(({ target }) => target.address.coefficients[column] === 1);
  if (isStorable && canVectorize(problem, column)) return undefined;
  // Then it is the right factor whose columns lie too far apart for the lanes of a gather.
  return isStorable && problem.stores[0].value === RESULT ? [asReduction(problem)] : splitEpilogue(problem, temporary);
}

/** With a single column, lanes are better spent on another axis. Any panels must hold all columns in the first. */
function asReduction({ axes, left, right, stores }: ContractProblem): Problem {
  const sum = reduce('sum', apply('mul', [load(left), load(right)]), left.bounds);
  return {
    family: 'reduce',
    axes: axes.map(({ size, role }) => ({ size, role: role === 'reduced' ? role : 'kept' })),
    stores: rewriteStores(stores, new Rewriter((same) => same, [[RESULT, sum]])),
  };
}

function splitLongReduction(problem: Problem, temporary: TemporaryFactory): Problem[] | undefined {
  const reduced = axesWith(problem, 'reduced');
  const terms = extent.typical(sizeOf(problem, reduced));
  if (terms <= LONGEST_REDUCTION || !canSplitReduction(problem)) return undefined;
  const sizes = reduced.map((axis) => extent.typical(problem.axes[axis].size));
  const longest = Math.max(...sizes);
  const chunk = 2 ** Math.max(0, Math.round(Math.log2((TERMS_IN_A_PART * longest) / terms)));
  return splitReduction(problem, reduced[sizes.indexOf(longest)], chunk, temporary);
}
