// Runs the stages of a graph or a block in turn. Only what decides a shape, a branch or a loop's end reaches the host.
import { formatShape, InvalidArgumentError, Memory } from '@tsdnn/core';
import { yieldThread } from '@tsdnn/primitives/lowering';
import type { Control, Op, Value } from '../description.js';
import { checkSingle } from '../ops/control.js';
import { copyOf, onHost, type RunContext, Segment, type StageContext, shapeOf, type Tensor } from './segment.js';
import type { Splitter } from './split.js';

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

export function disposeAll(tensors: Iterable<Tensor>): void {
  for (const tensor of tensors) if (tensor instanceof Memory) tensor.dispose();
}

async function readScalar(argument: string, tensor: Tensor): Promise<number> {
  checkSingle(argument, shapeOf(tensor));
  return Number((await onHost(tensor)).data[0]);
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
    const [own, captures] = [tensors.slice(0, this.ownCount), tensors.slice(this.ownCount)];
    if (this.op.control?.kind === 'loop') return this.iterate(own, captures, context);
    const isTaken = await readScalar(`${this.op.label}: condition`, own[0]);
    return this.blocks[isTaken ? 0 : 1].run(captures, context);
  }

  dispose(): void {
    for (const block of this.blocks) block.dispose();
  }

  private async iterate([limit, ...initial]: Tensor[], captures: Tensor[], context: RunContext): Promise<Memory[]> {
    const { label } = this.op;
    const count = await readScalar(`${label}: count`, limit);
    const slices = this.outputs.slice(initial.length - 1).map((): Memory[] => []);
    const owned = new Set<Tensor>();
    let state = initial;
    try {
      for (let at = 0; at < count && (await readScalar(`${label}: condition`, state[0])); at++) {
        if (at === MAX_ITERATIONS) throw new InvalidArgumentError(label, `has not ended after ${at} iterations`);
        if (at % ITERATIONS_PER_YIELD === ITERATIONS_PER_YIELD - 1) await yieldThread();
        const counter = { shape: [], dtype: 's64', data: BigInt64Array.of(BigInt(at)) } as const;
        const results = await this.blocks[0].run([counter, ...state, ...captures], context);
        disposeAll(state.filter((tensor) => owned.delete(tensor)));
        for (const result of results) owned.add(result);
        state = results.slice(0, initial.length);
        for (const [output, list] of slices.entries()) list.push(results[initial.length + output]);
      }
      const finals = state.slice(1).map((tensor) => copyOf(this.context.engine, tensor));
      for (const final of finals) owned.add(final);
      const results = [...finals];
      for (const list of slices) {
        results.push(this.stack(list, this.outputs[results.length]));
        owned.add(results[results.length - 1]);
      }
      for (const result of results) owned.delete(result);
      return results;
    } finally {
      disposeAll(owned);
    }
  }

  /** Without iterations, the slices' shape is unknown, and the result is an empty vector. */
  private stack(slices: readonly Memory[], { dtype }: Value): Memory {
    const { engine } = this.context;
    const shapes = new Set(slices.map((slice) => formatShape(shapeOf(slice))));
    if (shapes.size > 1) {
      throw new InvalidArgumentError(this.op.label, `cannot stack the shapes ${[...shapes].slice(0, 2).join(' and ')}`);
    }
    const stacked = Memory.create(engine, { dtype, shape: [slices.length, ...(slices[0]?.descriptor.shape ?? [])] });
    for (const [at, slice] of slices.entries()) {
      const { byteLength } = slice.descriptor;
      engine.stream.copy({ storage: stacked.storage, offset: at * byteLength }, slice, byteLength);
    }
    return stacked;
  }
}
