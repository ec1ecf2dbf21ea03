// Chooses the kernel of the vector schedule that a problem gets.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import type { Problem } from '../../problem/problem.js';
import { type ContextOpener, KernelContext, type LaunchDetails } from '../context.js';
import type { Generators } from '../generators.js';
import { BalanceKernel } from './balance.js';
import { ContractKernel } from './contract.js';
import { DepthwiseKernel } from './depthwise.js';
import { PipelineContext } from './pipeline.js';
import { RowKernel } from './rows.js';
import { slidingWindowOf } from './sliding-window.js';
import { TiledKernel } from './tiles.js';
import { chooseVectorization } from './vectorization.js';

export function vectorGenerators(capabilities: VectorCapabilities): Generators {
  return {
    generate: (problem) =>
      build(problem, capabilities, (name) => new KernelContext(problem, capabilities, name)).finish(),
    generatePipeline(pipeline): Generated<LaunchDetails> {
      const context = new PipelineContext(pipeline, capabilities);
      context.forEachStage((stage) => build(stage, { ...capabilities, computeUnits: 1 }, () => context));
      return context.finish();
    },
  };
}

function build(problem: Problem, capabilities: VectorCapabilities, open: ContextOpener): KernelContext {
  if (problem.family === 'contract') return new ContractKernel(problem, capabilities, open).build();
  if (problem.family === 'reduce' && problem.balancesRows)
    return new BalanceKernel(problem, capabilities, open).build();
  const vector = chooseVectorization(problem, capabilities);
  const window = problem.family === 'reduce' ? slidingWindowOf(problem, capabilities, vector) : undefined;
  if (window) return new DepthwiseKernel(problem, capabilities, vector, window, open).build();
  const Kernel = problem.axes[vector.axis].role === 'reduced' ? RowKernel : TiledKernel;
  return new Kernel(problem, capabilities, vector, open).build();
}
