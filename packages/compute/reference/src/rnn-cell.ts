// One step of a recurrent cell for one sample, and its gradients, written out term by term.
import { logistic } from './eltwise.js';

export const rnnAlgorithms = [
  'vanilla_rnn',
  'vanilla_lstm',
  'vanilla_gru',
  'lbr_gru',
  'vanilla_augru',
  'lbr_augru',
] as const;
export type RnnAlgorithm = (typeof rnnAlgorithms)[number];
export type RnnActivation = 'relu' | 'tanh' | 'logistic';

export type Vector = Float64Array;

/** A layer's parameters in one direction, or their gradients. Weights are [inputs, gates, channels]. */
export type Parameters = Readonly<Record<'weightsLayer' | 'weightsIter' | 'bias', Vector>> &
  Readonly<Partial<Record<'weightsPeephole' | 'weightsProjection', Vector>>>;

export interface Cell extends Parameters {
  readonly algorithm: RnnAlgorithm;
  readonly activation: RnnActivation;
  readonly channels: number;
  readonly gates: number;
  /** What storing does to a value that a product reads. Gradients pass through it unchanged. */
  round(value: number): number;
}

export interface State {
  readonly state: Vector;
  readonly memory: Vector;
}

export interface StepInputs extends State {
  readonly input: Vector;
  readonly attention: number;
}

export interface Step extends State {
  /** Gives the gradients of the inputs, and adds to those of the parameters. */
  backward(diff: State, diffParameters: Parameters): StepInputs;
}

const vector = (length: number, valueAt: (index: number) => number): Vector =>
  new Float64Array(length).map((_, index) => valueAt(index));

/** Each function, and its derivative in terms of its result. */
const ACTIVATIONS: Record<RnnActivation, readonly [(x: number) => number, (y: number) => number]> = {
  relu: [(x) => Math.max(x, 0), (y) => Number(y > 0)],
  tanh: [Math.tanh, (y) => 1 - y * y],
  logistic: [logistic, (y) => y * (1 - y)],
};

/** `source` times a matrix with a row for each of its elements. */
function times(source: Vector, matrix: Vector, columns: number): Vector {
  const result = new Float64Array(columns);
  for (let row = 0; row < source.length; row++) {
    for (let column = 0; column < columns; column++) result[column] += source[row] * matrix[row * columns + column];
  }
  return result;
}

/** The gradient of `source` in `times`. It adds to that of the matrix. */
function timesBackward(source: Vector, matrix: Vector, diffResult: Vector, diffMatrix: Vector): Vector {
  const columns = diffResult.length;
  return source.map((value, row) => {
    let sum = 0;
    for (let column = 0; column < columns; column++) {
      sum += matrix[row * columns + column] * diffResult[column];
      diffMatrix[row * columns + column] += value * diffResult[column];
    }
    return sum;
  });
}

/** A step after its two main products. `backward` also gives the gradients of those. */
interface Core extends State {
  backward(
    diff: State,
    diffParameters: Parameters,
  ): Partial<Omit<StepInputs, 'input'>> & Readonly<Record<'fromInput' | 'fromState', Vector>>;
}

type CoreFunction = (cell: Cell, inputs: StepInputs, fromInput: Vector, fromState: Vector) => Core;

const vanilla: CoreFunction = (cell, { memory }, fromInput, fromState) => {
  const [activate, slope] = ACTIVATIONS[cell.activation];
  const state = fromInput.map((sum, at) => activate(sum + fromState[at]));
  return {
    state,
    memory,
    backward(diff) {
      const sums = state.map((value, at) => diff.state[at] * slope(value));
      return { fromInput: sums, fromState: sums };
    },
  };
};

const longShortTerm: CoreFunction = (cell, { memory: old }, fromInput, fromState) => {
  const { channels, weightsPeephole, weightsProjection } = cell;
  const peephole = (gate: number, at: number): number => weightsPeephole?.[gate * channels + at] ?? 0;
  const sum = (gate: number, at: number): number => fromInput[gate * channels + at] + fromState[gate * channels + at];
  const input = old.map((value, at) => logistic(sum(0, at) + peephole(0, at) * value));
  const forget = old.map((value, at) => logistic(sum(1, at) + peephole(1, at) * value));
  const candidate = old.map((_, at) => Math.tanh(sum(2, at)));
  const memory = old.map((value, at) => forget[at] * value + input[at] * candidate[at]);
  const output = memory.map((value, at) => logistic(sum(3, at) + peephole(2, at) * value));
  const hidden = memory.map((value, at) => output[at] * Math.tanh(value));
  const stored = hidden.map(cell.round);
  return {
    state: weightsProjection ? times(stored, weightsProjection, weightsProjection.length / channels) : hidden,
    memory,
    backward(diff, { weightsPeephole: diffPeephole, weightsProjection: diffProjection }) {
      const diffHidden =
        weightsProjection && diffProjection
          ? timesBackward(stored, weightsProjection, diff.state, diffProjection)
          : diff.state;
      const sums = new Float64Array(4 * channels);
      const diffOld = old.map((value, at) => {
        const squashed = Math.tanh(memory[at]);
        const ofOutput = diffHidden[at] * squashed * output[at] * (1 - output[at]);
        const ofMemory =
          diff.memory[at] + diffHidden[at] * output[at] * (1 - squashed ** 2) + ofOutput * peephole(2, at);
        const ofInput = ofMemory * candidate[at] * input[at] * (1 - input[at]);
        const ofForget = ofMemory * value * forget[at] * (1 - forget[at]);
        const ofCandidate = ofMemory * input[at] * (1 - candidate[at] ** 2);
        for (const [gate, part] of [ofInput, ofForget, ofCandidate, ofOutput].entries())
          sums[gate * channels + at] = part;
        for (const [gate, part] of [ofInput * value, ofForget * value, ofOutput * memory[at]].entries()) {
          if (diffPeephole) diffPeephole[gate * channels + at] += part;
        }
        return ofMemory * forget[at] + ofInput * peephole(0, at) + ofForget * peephole(1, at);
      });
      return { fromInput: sums, fromState: sums, memory: diffOld };
    },
  };
};

const gatedRecurrent: CoreFunction = (cell, { state: old, memory, attention }, fromInput, fromState) => {
  const { channels, weightsIter, bias } = cell;
  const isLinearFirst = cell.algorithm.startsWith('lbr');
  const last = (at: number): number => 2 * channels + at;
  const update = old.map((_, at) => logistic(fromInput[at] + fromState[at]));
  const reset = old.map((_, at) => logistic(fromInput[channels + at] + fromState[channels + at]));
  const linear = old.map((_, at) => (isLinearFirst ? fromState[last(at)] + bias[3 * channels + at] : 0));
  const damped = old.map((value, at) => (isLinearFirst ? 0 : cell.round(value * reset[at])));
  const fromDamped = times(damped, weightsIter, 3 * channels);
  const candidate = old.map((_, at) => Math.tanh(fromInput[last(at)] + reset[at] * linear[at] + fromDamped[last(at)]));
  const kept = update.map((value) => (1 - attention) * value);
  return {
    state: old.map((value, at) => kept[at] * value + (1 - kept[at]) * candidate[at]),
    memory,
    backward(diff, diffParameters) {
      const ofKept = old.map((value, at) => diff.state[at] * (value - candidate[at]));
      const ofCandidate = old.map((_, at) => diff.state[at] * (1 - kept[at]) * (1 - candidate[at] ** 2));
      const ofProduct = vector(3 * channels, (at) => (isLinearFirst ? 0 : (ofCandidate[at - last(0)] ?? 0)));
      const ofDamped = timesBackward(damped, weightsIter, ofProduct, diffParameters.weightsIter);
      const ofUpdate = update.map((value, at) => ofKept[at] * (1 - attention) * value * (1 - value));
      const ofReset = reset.map(
        (value, at) => (ofCandidate[at] * linear[at] + ofDamped[at] * old[at]) * value * (1 - value),
      );
      const ofLinear = reset.map((value, at) => (isLinearFirst ? ofCandidate[at] * value : 0));
      if (isLinearFirst) for (const [at, part] of ofLinear.entries()) diffParameters.bias[3 * channels + at] += part;
      return {
        fromInput: Float64Array.from([...ofUpdate, ...ofReset, ...ofCandidate]),
        fromState: Float64Array.from([...ofUpdate, ...ofReset, ...ofLinear]),
        state: old.map((_, at) => diff.state[at] * kept[at] + ofDamped[at] * reset[at]),
        attention: ofKept.reduce((total, part, at) => total - part * update[at], 0),
      };
    },
  };
};

export function step(cell: Cell, inputs: StepInputs): Step {
  const { algorithm, weightsLayer, weightsIter, bias } = cell;
  const columns = cell.gates * cell.channels;
  const fromInput = times(inputs.input, weightsLayer, columns).map((sum, at) => sum + bias[at]);
  const compute = algorithm === 'vanilla_rnn' ? vanilla : algorithm === 'vanilla_lstm' ? longShortTerm : gatedRecurrent;
  const core = compute(cell, inputs, fromInput, times(inputs.state, weightsIter, columns));
  return {
    state: core.state.map(cell.round),
    memory: core.memory,
    backward(diff, diffParameters) {
      const parts = core.backward(diff, diffParameters);
      for (const [at, part] of parts.fromInput.entries()) diffParameters.bias[at] += part;
      const state = timesBackward(inputs.state, weightsIter, parts.fromState, diffParameters.weightsIter);
      return {
        input: timesBackward(inputs.input, weightsLayer, parts.fromInput, diffParameters.weightsLayer),
        state: state.map((value, at) => value + (parts.state?.[at] ?? 0)),
        memory: parts.memory ?? diff.memory,
        attention: parts.attention ?? 0,
      };
    },
  };
}
