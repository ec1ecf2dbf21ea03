// Runs the stages of a graph or a block in turn. Only what decides a shape, a branch or a loop's end reaches the host.
import { InvalidArgumentError, type Memory } from '@tsdnn/core';
import { yieldThread } from '@tsdnn/primitives/lowering';
import type { Control, Op, Value } from '../description.js';
import { type RunContext, Segment, type StageContext } from './segment.js';
import type { Splitter } from './split.js';
import { copyOf, disposeAll, readScalar, stack, type Tensor } from './tensors.js';

/** A loop that has not ended by then is taken to be endless. */
const MAX_ITERATIONS = 2 ** 20;

/** An engine may finish its work without ever handing the thread back. */
const ITERATIONS_PER_YIELD = 64;

/** A stage, or a whole sequence of them. The results of a run are new, and belong to the caller. */
interface Step {
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  run(tensors: readonly Tensor[], context: RunContext): Promise<Memory[]>;
  dispose(): void;
}

export class Sequence implements Step {
  private readonly steps: Step[] = [];

  constructor(
    context: StageContext,
    splitter: Splitter,
    readonly inputs: readonly Value[],
    ops: readonly Op[],
    readonly outputs: readonly Value[],
  ) {
    const stages = splitter.split(inputs, ops);
    const needed = new Set(outputs);
    for (const stage of stages.toReversed()) {
      let step: Step;
      if ('steered' in stage) {
        step = new Steered(context, splitter, stage.steered);
      } else {
        // The last stage gives all the outputs, so that each is new. Any other also gives the next one its constants.
        const made = stage.ops.flatMap(({ results }) => results).filter((value) => needed.has(value));
        const constants = this.steps[0]?.inputs.filter((value) => splitter.fixed.has(value));
        const results = constants ? [...new Set([...made, ...constants])] : outputs;
        if (results.length === 0) continue;
        step = new Segment(context, splitter.needsOf(stage.ops, results), stage.ops, results);
      }
      for (const input of step.inputs) needed.add(input);
      this.steps.unshift(step);
    }
  }

  async run(tensors: readonly Tensor[], context: RunContext): Promise<Memory[]> {
    const values = new Map(this.inputs.map((value, at) => [value, tensors[at]]));
    const intermediates: Memory[] = [];
    let results: Memory[] = [];
    try {
      for (const step of this.steps) {
        intermediates.push(...results);
        context.signal?.throwIfAborted();
        results = await step.run(
          step.inputs.map((value) => values.get(value) as Tensor),
          context,
        );
        for (const [at, value] of step.outputs.entries()) values.set(value, results[at]);
      }
      return results;
    } finally {
      disposeAll(intermediates);
    }
  }

  dispose(): void {
    for (const step of this.steps) step.dispose();
  }
}

/** A branch or a loop. Its inputs are the op's own operands, and then what its blocks capture. */
class Steered implements Step {
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  private readonly ownCount: number;
  private readonly blocks: readonly Sequence[];

  constructor(
    private readonly context: StageContext,
    splitter: Splitter,
    private readonly op: Op,
  ) {
    const { kind, blocks } = op.control as Control;
    const operands = op.operands as readonly Value[];
    this.ownCount = kind === 'branch' ? 1 : blocks[0].parameters.length;
    const captures = operands.slice(this.ownCount).filter((value) => !splitter.fixed.has(value));
    this.inputs = [...operands.slice(0, this.ownCount), ...captures];
    this.outputs = op.results;
    this.blocks = blocks.map(
      ({ parameters, ops, results }) => new Sequence(context, splitter, [...parameters, ...captures], ops, results),
    );
  }

  async run(tensors: readonly Tensor[], context: RunContext): Promise<Memory[]> {
    const [operands, captures] = [tensors.slice(0, this.ownCount), tensors.slice(this.ownCount)];
    if (this.op.control?.kind === 'loop') return this.iterate(operands, captures, context);
    const isTaken = await readScalar(`${this.op.label}: condition`, operands[0]);
    return this.blocks[isTaken ? 0 : 1].run(captures, context);
  }

  dispose(): void {
    for (const block of this.blocks) block.dispose();
  }

  private async iterate([limit, ...initial]: Tensor[], captures: Tensor[], context: RunContext): Promise<Memory[]> {
    const [{ label }, { engine }] = [this.op, this.context];
    const count = await readScalar(`${label}: count`, limit);
    const slices = this.outputs.slice(initial.length - 1).map((): Memory[] => []);
    const owned = new Set<Tensor>();
    const own = (memory: Memory): Memory => {
      owned.add(memory);
      return memory;
    };
    let state = initial;
    try {
      for (let at = 0; at < count && (await readScalar(`${label}: condition`, state[0])); at++) {
        if (at === MAX_ITERATIONS) throw new InvalidArgumentError(label, `has not ended after ${at} iterations`);
        if (at % ITERATIONS_PER_YIELD === ITERATIONS_PER_YIELD - 1) await yieldThread();
        const counter = { shape: [], dtype: 's64', data: BigInt64Array.of(BigInt(at)) } as const;
        const results = (await this.blocks[0].run([counter, ...state, ...captures], context)).map(own);
        disposeAll(state.filter((tensor) => owned.delete(tensor)));
        state = results.slice(0, initial.length);
        for (const [output, list] of slices.entries()) list.push(results[initial.length + output]);
      }
      const results = state.slice(1).map((tensor) => own(copyOf(engine, tensor)));
      for (const list of slices) results.push(own(stack(engine, label, this.outputs[results.length].dtype, list)));
      for (const result of results) owned.delete(result);
      return results;
    } finally {
      disposeAll(owned);
    }
  }
}
