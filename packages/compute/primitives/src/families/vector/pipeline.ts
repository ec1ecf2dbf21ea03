// The context in which a pipeline's stages are built: a group is a block, and a stage's own tasks become a loop.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Extent, SizeSymbol } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { blockSymbols, type Pipeline } from '../../problem/pipeline.js';
import type { Problem } from '../../problem/problem.js';
import { KernelContext } from '../context.js';
import { share } from './grid.js';

export class PipelineContext extends KernelContext {
  private positions: (readonly [SizeSymbol, Value])[] = [];

  constructor(
    readonly pipeline: Pipeline,
    capabilities: VectorCapabilities,
  ) {
    super(pipeline, capabilities, 'pipeline');
  }

  forEachStage(buildStage: (stage: Problem) => void): void {
    const { blocks, stages, prologue } = this.pipeline;
    const count = extent.product(blocks);
    const buildBlock = (block: Value): void => {
      const coordinates = this.unflatten(block, blocks);
      this.positions = blockSymbols(blocks).map((symbol, axis) => [symbol, coordinates[axis]]);
      for (const stage of stages.slice(prologue)) buildStage(stage);
    };
    if (prologue === 0) {
      super.forEachGroup(count, buildBlock);
      return;
    }
    const threads = Math.min(this.capabilities.computeUnits, extent.typical(count));
    super.forEachGroup(threads, (thread) => {
      for (const stage of stages.slice(0, prologue)) buildStage(stage);
      this.builder.loop(...share(this, count, threads, thread), 1, buildBlock);
    });
  }

  override forEachGroup(count: Extent, body: (group: Value) => void): void {
    this.builder.loop(0, this.extent(count), 1, body);
  }

  override extent(size: Extent): Value {
    if (typeof size === 'number') return super.extent(size);
    const { builder } = this;
    let sum = super.extent(0);
    let rest: Extent = size;
    for (const [symbol, position] of this.positions) {
      const [factor, others] = extent.separate(rest, symbol);
      if (factor !== 0) sum = builder.add(sum, builder.mul(position, super.extent(factor)));
      rest = others;
    }
    return builder.add(sum, super.extent(rest));
  }
}
