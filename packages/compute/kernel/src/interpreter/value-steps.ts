// The steps of the instructions that only compute or move values.
import { laneList, patternHasLane, type Value } from '../ir/kernel-function.js';
import { LIMIT_32, LIMIT_64, TABLE_LENGTH } from '../ir/operations.js';
import { evaluatorOf, fusedMultiplyAdd } from './arithmetic.js';
import { type Cells, coordinates, type Group, type Step } from './group.js';

export function valueStep(group: Group, instruction: Value): Step {
  const { operation, operands, lanes, immediate } = instruction;
  const result = group.register(instruction).bits;
  const sources = operands.map((operand) => group.register(operand).bits);
  const [a, b, c] = sources;
  const byLane = (compute: (thread: number, lane: number) => number | bigint): Step => laneStep(result, lanes, compute);
  switch (operation) {
    case 'scalar':
      return byLane(() => group.scalars[immediate]);
    case 'group':
      return byLane(() => coordinates(group.number, group.counts)[immediate]);
    case 'thread': {
      const positions = laneList(group.size).map((thread) => coordinates(thread, group.kernel.signature.groupSize));
      return byLane((thread) => positions[thread][immediate]);
    }
    case 'variable':
    case 'read':
    case 'bitcast':
      return copyStep(result, a, lanes);
    case 'write':
      return copyStep(a, b, lanes);
    case 'select':
      return byLane((thread, lane) => (a[thread * lanes + lane] ? b : c)[thread * lanes + lane]);
    case 'splat':
      return byLane((thread) => a[thread]);
    case 'extract':
      return byLane((thread) => a[thread * operands[0].lanes + immediate]);
    case 'pack':
      return byLane((thread, lane) => sources[lane][thread]);
    case 'swapLanes':
      return byLane((thread, lane) => a[thread * lanes + (lane ^ immediate)]);
    case 'swapThreads':
      return byLane((thread, lane) => a[(thread ^ immediate) * lanes + lane]);
    case 'lookUp': {
      const words = new Int32Array(Float32Array.from(instruction.detail as number[]).buffer);
      return byLane((thread, lane) => words[Number(a[thread * lanes + lane]) & (TABLE_LENGTH - 1)]);
    }
    case 'laneNumbers':
      return byLane((_, lane) => lane);
    case 'firstLanes':
      return byLane((thread, lane) => Number(lane < a[thread]));
    case 'lanePattern':
      return byLane((_, lane) => Number(patternHasLane(instruction, lane)));
    case 'fma':
      return instruction.type === 'f32' ? fmaStep(group, instruction) : arithmeticStep(group, instruction);
    default:
      return arithmeticStep(group, instruction);
  }
}

/** Checks the operands of an integer `div` or `rem`. */
export function divisionCheck(group: Group, instruction: Value): Step {
  const [dividends, divisors] = instruction.operands.map((operand) => group.register(operand).values);
  const isIndex = instruction.type === 'index';
  const rule = isIndex ? 'a dividend of at least 0 and a positive divisor' : 'a divisor other than 0 and -1';
  return (threads) => {
    for (const thread of threads) {
      const [a, b] = [dividends[thread], divisors[thread]];
      if (isIndex ? a >= 0 && b > 0 : b !== 0n && b !== -1n) continue;
      group.fail('bad-division', instruction, thread, `divides ${a} by ${b}; expected ${rule}`);
    }
  };
}

/** Checks that an `index` or `s64` lies where range analysis and the kernel's `indexBits` have promised. */
export function rangeCheck(group: Group, instruction: Value): Step {
  const { values } = group.register(instruction);
  const { minimum, maximum } = instruction;
  const bits = instruction.type === 'index' ? group.kernel.indexBits : 64;
  // As a double, the greatest 64-bit integer rounds up to the limit itself.
  const [least, greatest] = bits === 32 ? [-LIMIT_32, LIMIT_32 - 1] : [-LIMIT_64, LIMIT_64];
  return (threads) => {
    for (const thread of threads) {
      const value = values[thread];
      if (value < minimum || value > maximum) {
        group.fail('out-of-range', instruction, thread, `${value} is outside the range ${minimum}..${maximum}`);
      }
      if (value < least || value > greatest) {
        group.fail('out-of-range', instruction, thread, `${value} does not fit a ${bits}-bit index`);
      }
    }
  };
}

function laneStep(result: Cells, lanes: number, compute: (thread: number, lane: number) => number | bigint): Step {
  return (threads) => {
    for (const thread of threads) {
      for (let lane = 0; lane < lanes; lane++) result[thread * lanes + lane] = compute(thread, lane);
    }
  };
}

function arithmeticStep(group: Group, instruction: Value): Step {
  const { lanes, operands } = instruction;
  const evaluate = evaluatorOf(instruction) as (...cells: (number | bigint)[]) => number | bigint;
  const [result, a, b = a, c = a] = [instruction, ...operands].map((value) => group.register(value).values);
  return (threads) => {
    for (const thread of threads) {
      for (let at = thread * lanes, end = at + lanes; at < end; at++) result[at] = evaluate(a[at], b[at], c[at]);
    }
  };
}

// A contraction spends its time on the next two. With loops of their own, they run without a call for each lane.

function copyStep(result: Cells, source: Cells, lanes: number): Step {
  return (threads) => {
    for (const thread of threads) {
      for (let at = thread * lanes, end = at + lanes; at < end; at++) result[at] = source[at];
    }
  };
}

function fmaStep(group: Group, instruction: Value): Step {
  const { lanes, operands } = instruction;
  const [result, a, b, c] = [instruction, ...operands].map((value) => group.numbers(value));
  return (threads) => {
    for (const thread of threads) {
      for (let at = thread * lanes, end = at + lanes; at < end; at++)
        result[at] = fusedMultiplyAdd(a[at], b[at], c[at]);
    }
  };
}
