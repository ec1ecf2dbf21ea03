// Finds out what a primitive supports, by describing variations of one problem.
import { describePass, type Problem } from '@tsdnn/bench';
import { type DataType, dataTypes, type Engine, InvalidArgumentError, UnimplementedError } from '@tsdnn/core';

/** The tensors that have a type of their own, whatever that of the data. */
const SIDE_TENSORS = /^(diff)?(bias|scale|shift|mean|variance|attention|src2|(src|dst)IterC)$/i;

/** An attribute is listed if it goes with any of these. Rounding needs a narrow float. */
const ATTRIBUTE_TYPES: readonly DataType[] = ['f32', 'bf16', 's8'];

const ONE = { shape: [1] };

const POST_OPS = {
  sum: { kind: 'sum' },
  eltwise: { kind: 'eltwise', algorithm: 'relu' },
  binary: { kind: 'binary', algorithm: 'add', src1: ONE },
  select: { kind: 'binary', algorithm: 'select', src1: ONE, src2: { ...ONE, dtype: 's8' } },
  prelu: { kind: 'prelu', weights: ONE },
  depthwise: { kind: 'depthwise', kernel: 3, stride: 1, padding: 1 },
};

export interface Support {
  readonly algorithms: readonly string[];
  readonly types: readonly DataType[];
  /** Of the weights, beside an f32 source. */
  readonly weightTypes: readonly DataType[];
  readonly postOps: readonly string[];
  /** The tensors that may have them. */
  readonly scales: readonly string[];
  readonly zeroPoints: readonly string[];
  readonly others: readonly string[];
}

function accepts(engine: Engine, problem: Problem, options: object = {}): boolean {
  try {
    describePass(engine, { ...problem, parameters: { ...problem.parameters, ...options } });
    return true;
  } catch (error) {
    if (error instanceof InvalidArgumentError || error instanceof UnimplementedError) return false;
    throw error;
  }
}

function withTypes(problem: Problem, typeOf: (name: string) => DataType | undefined): Problem {
  const tensors = Object.entries(problem.tensors).map(([name, tensor]) => [
    name,
    { ...tensor, dtype: typeOf(name) ?? tensor.dtype },
  ]);
  return { ...problem, tensors: Object.fromEntries(tensors) };
}

const isWeights = (name: string): boolean => name.startsWith('weights');

function withDataType(problem: Problem, dtype: DataType): Problem {
  return withTypes(problem, (name) =>
    SIDE_TENSORS.test(name) ? undefined : dtype === 'u8' && isWeights(name) ? 's8' : dtype,
  );
}

/** `problems` differ in their algorithm. */
export function probe(engine: Engine, problems: readonly Problem[]): Support {
  const accepted = problems.filter((problem) => accepts(engine, problem));
  const [problem] = accepted;
  const [main] = describePass(engine, problem).outputs;
  const names = Object.keys(problem.tensors);
  const takes = (options: object): boolean =>
    ATTRIBUTE_TYPES.some((dtype) => accepts(engine, withDataType(problem, dtype), options));
  const others = {
    'MX scales': { scales: { [main]: { mode: 'dynamic_mx' } } },
    dropout: { dropout: {} },
    'stochastic rounding': { rounding: { [main]: 'stochastic' } },
    'math modes': { fpmath: 'bf16', accumulation: 'relaxed' },
    scratchpad: { scratchpad: 'user' },
    'run-time sizes': { runtimeAxes: { src: [0] } },
  };
  const takesWeights = (dtype: DataType): boolean =>
    accepts(
      engine,
      withTypes(problem, (name) => (isWeights(name) ? dtype : undefined)),
    );
  const quantizable = (kind: string): string[] =>
    names.filter((name) => !SIDE_TENSORS.test(name) && takes({ [kind]: { [name]: {} } }));
  return {
    algorithms: accepted.flatMap(
      ({ parameters }) => (parameters as { algorithm?: string } | undefined)?.algorithm ?? [],
    ),
    types: dataTypes.filter((dtype) => accepts(engine, withDataType(problem, dtype))),
    weightTypes: names.some(isWeights) ? dataTypes.filter(takesWeights) : [],
    postOps: Object.entries(POST_OPS).flatMap(([name, postOp]) => (takes({ postOps: [postOp] }) ? name : [])),
    scales: quantizable('scales'),
    zeroPoints: quantizable('zeroPoints'),
    others: Object.entries(others).flatMap(([name, options]) => (takes(options) ? name : [])),
  };
}
