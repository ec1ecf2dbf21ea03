// The recurrent cells, each written once. The backward direction differentiates these very expressions.
import { add, logistic, mul, sub } from '../../problem/arithmetic.js';
import { apply, type Expression } from '../../problem/expression.js';

export const rnnActivations = ['relu', 'tanh', 'logistic'] as const;
export type RnnActivation = (typeof rnnActivations)[number];

/** What a cell reads, for one channel of one sample. */
export interface CellInputs {
  /** For each gate of the bias, the sum of the bias and of the products. */
  readonly sums: readonly Expression[];
  /** The output of the step before. */
  readonly state: Expression;
  /** An LSTM's cell state, from the step before. */
  readonly memory: Expression;
  readonly peephole?: readonly Expression[];
  readonly attention?: Expression;
}

/** `inner` is a value that a product of the same step multiplies. */
export type CellOutput = 'state' | 'memory' | 'inner';

/** Multiplies `source` by `count` gates of `weightsIter` from `gate` on, and adds that to the sums from `sum` on. */
export interface Product {
  readonly source: 'state' | 'inner';
  readonly gate: number;
  readonly count: number;
  readonly sum: number;
}

/** Products, and then element-wise work. No two stages of a cell read the same sum. */
export interface Stage {
  readonly products: readonly Product[];
  compute(inputs: CellInputs, activation: RnnActivation): Partial<Record<CellOutput, Expression>>;
}

export interface Cell {
  /** Those of the weights, and of the bias. */
  readonly gates: number;
  readonly sums: number;
  readonly stages: readonly Stage[];
  /** Whether it has a cell state, and so may have peepholes and a projection. */
  readonly hasMemory?: boolean;
  /** Whether the old state enters the new one directly, so that both need the same channels. */
  readonly keepsState?: boolean;
  readonly hasAttention?: boolean;
}

export const PEEPHOLE_GATES = 3;

const complement = (x: Expression): Expression => sub(1, x);
const tanh = (x: Expression): Expression => apply('tanh', [x]);

const ofState = (count: number): Product => ({ source: 'state', gate: 0, count, sum: 0 });

const vanilla: Stage = {
  products: [ofState(1)],
  compute: ({ sums }, activation) => ({ state: apply(activation, sums) }),
};

const longShortTerm: Stage = {
  products: [ofState(4)],
  compute({ sums: [input, forget, candidate, output], memory: old, peephole }) {
    const gate = (sum: Expression, at: number, seen: Expression): Expression =>
      logistic(peephole ? add(sum, mul(peephole[at], seen)) : sum);
    const memory = add(mul(gate(forget, 1, old), old), mul(gate(input, 0, old), tanh(candidate)));
    return { memory, state: mul(gate(output, 2, memory), tanh(memory)) };
  },
};

/** A GRU's new state: the update gate chooses between the old one and the candidate. */
function update({ sums, state, attention }: CellInputs, candidate: Expression): { state: Expression } {
  const kept = attention ? mul(complement(attention), logistic(sums[0])) : logistic(sums[0]);
  return { state: add(mul(kept, state), mul(complement(kept), tanh(candidate))) };
}

const gru: Cell = {
  gates: 3,
  sums: 3,
  keepsState: true,
  stages: [
    { products: [ofState(2)], compute: ({ sums, state }) => ({ inner: mul(logistic(sums[1]), state) }) },
    { products: [{ source: 'inner', gate: 2, count: 1, sum: 2 }], compute: (inputs) => update(inputs, inputs.sums[2]) },
  ],
};

const linearBeforeResetGru: Cell = {
  ...gru,
  sums: 4,
  stages: [
    {
      products: [ofState(2), { source: 'state', gate: 2, count: 1, sum: 3 }],
      compute(inputs) {
        const [, reset, fromInput, fromState] = inputs.sums;
        return update(inputs, add(fromInput, mul(logistic(reset), fromState)));
      },
    },
  ],
};

const TABLE = {
  vanilla_rnn: { gates: 1, sums: 1, stages: [vanilla] },
  vanilla_lstm: { gates: 4, sums: 4, stages: [longShortTerm], hasMemory: true },
  vanilla_gru: gru,
  lbr_gru: linearBeforeResetGru,
  vanilla_augru: { ...gru, hasAttention: true },
  lbr_augru: { ...linearBeforeResetGru, hasAttention: true },
} satisfies Record<string, Cell>;

export type RnnAlgorithm = keyof typeof TABLE;
export const rnnAlgorithms = Object.keys(TABLE) as readonly RnnAlgorithm[];
export const CELLS: Readonly<Record<RnnAlgorithm, Cell>> = TABLE;
