// What the forward and the backward pass through a network share: real values in and out, and the inputs of a cell.
import { apply, type Expression } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { axesOf, readFloat, storeTo } from '../elementwise.js';
import { isByte } from '../weights.js';
import { CELLS, type Cell, type CellInputs, PEEPHOLE_GATES } from './cells.js';
import { asChannelwise, at, GATE, type History, inTimeOrder, type Network, part, sequence } from './network.js';

export type Write = readonly [target: View, value: Expression];

/** With oneDNN's shapes. Only the weights that products take may have blocks. */
export interface RnnParameters {
  readonly weightsLayer: View;
  readonly weightsIter: View;
  readonly weightsProjection?: View;
  readonly weightsPeephole?: View;
  readonly attention?: View;
}

export class Pass {
  protected readonly cell: Cell;
  private readonly peephole: View | undefined;
  private readonly attention: View | undefined;

  constructor(
    protected readonly program: ProgramBuilder,
    protected readonly network: Network,
    protected readonly history: History,
    { weightsPeephole, attention }: RnnParameters,
  ) {
    this.cell = CELLS[network.algorithm];
    this.peephole = weightsPeephole && asChannelwise(weightsPeephole);
    if (!attention) return;
    this.attention = sequence(program, network, [1, network.steps, 1, 1]);
    for (const target of inTimeOrder(network, at(this.attention, 0))) this.write([target, this.read(attention)]);
  }

  /** The real values of a source or a state. */
  protected read(view: View, space: readonly Extent[] = view.shape): Expression {
    const { quantization } = this.network;
    const stored = readFloat(view, space);
    if (!quantization || !isByte(view.dtype)) return stored;
    return apply('mul', [apply('sub', [stored, quantization.shift]), 1 / quantization.scale]);
  }

  /** What to store for a real value. */
  protected encode([target, value]: Write): Write {
    const { quantization } = this.network;
    if (!quantization || !isByte(target.dtype)) return [target, value];
    return [target, apply('linear', [value], quantization.scale, quantization.shift)];
  }

  /** One map, of real values. The targets have one shape. */
  protected write(...writes: readonly Write[]): void {
    const stores = writes.map((write) => storeTo(...this.encode(write)));
    this.program.add({ family: 'map', axes: axesOf(writes[0][0].shape), stores });
  }

  /** Writes the sum of tensors of the target's shape. */
  protected writeSum(target: View, terms: readonly View[]): void {
    this.write([target, terms.map((term) => this.read(term)).reduce((sum, term) => apply('add', [sum, term]))]);
  }

  /** Over the axes [direction, 1, sample, channel]. A cell reads only those that it has. */
  protected cellInputs(layer: Extent, step: Extent): CellInputs {
    const { cell, history, peephole, attention } = this;
    const space = at(history.sums, layer, step).shape.with(GATE, 1);
    const gates = (view: View, count: number): Expression[] =>
      Array.from({ length: count }, (_, gate) => this.read(part(at(view, layer, step), GATE, gate), space));
    const [state] = gates(history.state, cell.keepsState ? 1 : 0);
    const [memory] = gates(history.memory, cell.hasMemory ? 1 : 0);
    return {
      sums: gates(history.sums, cell.sums),
      state,
      memory,
      peephole: peephole && gates(peephole, PEEPHOLE_GATES),
      attention: attention && gates(attention, 1)[0],
    };
  }
}
