// The functions of one tensor and their gradients, and PReLU.
import {
  DERIVATIVES,
  DERIVATIVES_FROM_DST,
  type EltwiseAlgorithm,
  type Expression,
  nodesOf,
  RESULT,
} from '@tsdnn/primitives/lowering';
import { map, scalar } from '../../nodes/create.js';
import type { Node } from '../../nodes/node.js';
import { reshape } from '../../nodes/views.js';
import { perChannel } from '../../ops/contractions.js';
import { checkRank } from '../../ops/definition.js';
import { reduce, scaleAndShift } from '../../ops/statistics.js';
import {
  type AttributeTable,
  attributes,
  checkShapeOf,
  DATA_FORMAT,
  type DataFormat,
  defineRecord,
  floats,
  type OpRecord,
} from './record.js';

/** Which eltwise algorithm an op's attributes stand for. */
interface Activation<Values, Algorithm = keyof typeof DERIVATIVES> {
  readonly attributes: AttributeTable<Values>;
  choose(values: Values): readonly [algorithm: Algorithm, alpha?: number, beta?: number];
}

function activation<Values, const Algorithm extends EltwiseAlgorithm>(
  table: AttributeTable<Values>,
  choose: Activation<Values, Algorithm>['choose'],
): Activation<Values, Algorithm> {
  return { attributes: table, choose };
}

function plain<Algorithm extends EltwiseAlgorithm>(algorithm: Algorithm): Activation<object, Algorithm> {
  return activation({}, () => [algorithm]);
}

function forward<Values>({ attributes: table, choose }: Activation<Values, EltwiseAlgorithm>): OpRecord<Values> {
  return {
    inputs: floats('src'),
    outputs: floats('dst'),
    attributes: table,
    lower([src], values): Node {
      const [algorithm, alpha, beta] = choose(values);
      return map(algorithm, [src], alpha, beta);
    },
  };
}

/** The nodes of a formula that the primitives have as an expression. */
function nodesOfFormula(operands: readonly Node[], formula: (...operands: Expression[]) => Expression): Node {
  const nodes = new Map(operands.map((operand): [Expression, Node] => [{ ...RESULT }, operand]));
  const root = formula(...nodes.keys());
  for (const part of nodesOf([root])) {
    if (part.kind === 'constant') nodes.set(part, scalar(part.value));
    if (part.kind !== 'apply') continue;
    const inputs = part.operands.map((operand) => nodes.get(operand) as Node);
    nodes.set(part, map(part.name, inputs, part.alpha, part.beta));
  }
  return nodes.get(root) as Node;
}

function backward<Values>({ attributes: table, choose }: Activation<Values>): OpRecord<Values> {
  return {
    inputs: floats('src', 'diff_dst'),
    outputs: floats('diff_src'),
    attributes: table,
    lower([data, gradient], values): Node {
      const [algorithm, alpha = 0, beta = 0] = choose(values);
      const derivatives = (values as { use_dst?: boolean }).use_dst ? DERIVATIVES_FROM_DST : {};
      const derivative = { ...DERIVATIVES, ...derivatives }[algorithm];
      const operands = [checkShapeOf('diff_dst', gradient, data.shape), data];
      return nodesOfFormula(operands, (diffDst, x) => derivative(diffDst, x, alpha, beta));
    },
  };
}

/** A gradient whose first input is by default the function's result. */
function backwardFromDst<Values>(given: Activation<Values>): OpRecord<Values & { use_dst: boolean }> {
  const table = { ...given.attributes, use_dst: attributes.flag(true) };
  return backward<Values & { use_dst: boolean }>({
    ...given,
    attributes: table as AttributeTable<Values & { use_dst: boolean }>,
  });
}

const ALPHA = { alpha: attributes.number() };
const BETA = { beta: attributes.number() };

const CLAMP = activation({ min: attributes.number(), max: attributes.number() }, ({ min, max }) => [
  'clip_v2',
  min,
  max,
]);
const ELU = activation(ALPHA, ({ alpha }) => ['elu', alpha]);
const GELU = activation({ mode: attributes.choice(['gelu_erf', 'gelu_tanh'], 'gelu_erf') }, ({ mode }) => [mode]);
const HARD_SIGMOID = activation({ ...ALPHA, ...BETA }, ({ alpha, beta }) => ['hardsigmoid', alpha, beta]);
const HARD_SWISH = activation({}, () => ['hardswish', 1 / 6, 1 / 2]);
const SOFT_PLUS = activation({ beta: attributes.number(1) }, ({ beta }) => ['soft_relu', beta]);

/** The slope, shaped to broadcast to `src`. A vector may lie along the channels. */
function slopeFor(src: Node, slope: Node, { data_format }: DataFormat, isPerChannel: boolean): Node {
  const isMoved = isPerChannel && data_format === 'NCX' && slope.shape.length === 1 && slope.shape[0] !== 1;
  if (isMoved) checkRank('src', src, 2);
  const aligned = isMoved ? perChannel('slope', slope, src.shape) : slope;
  // Refuses a slope that would broadcast the source.
  scaleAndShift(src, aligned);
  return reshape(aligned, [...src.shape.slice(aligned.shape.length).map(() => 1), ...aligned.shape]);
}

export const ACTIVATION_RECORDS = {
  Abs: forward(plain('abs')),
  AbsBackward: backward(plain('abs')),
  Clamp: forward(CLAMP),
  ClampBackward: backwardFromDst(CLAMP),
  Elu: forward(ELU),
  EluBackward: backwardFromDst(ELU),
  Exp: forward(plain('exp')),
  GELU: forward(GELU),
  GELUBackward: backward(GELU),
  HardSigmoid: forward(HARD_SIGMOID),
  HardSigmoidBackward: backward(HARD_SIGMOID),
  HardSwish: forward(HARD_SWISH),
  HardSwishBackward: backward(HARD_SWISH),
  LeakyReLU: forward(activation(ALPHA, ({ alpha }) => ['relu', alpha])),
  Log: forward(plain('log')),
  Mish: forward(plain('mish')),
  MishBackward: backward(plain('mish')),
  Pow: forward(activation(BETA, ({ beta }) => ['pow', 1, beta])),
  ReLU: forward(plain('relu')),
  ReLUBackward: backwardFromDst(plain('relu')),
  Round: forward(plain('round')),
  Sigmoid: forward(plain('logistic')),
  SigmoidBackward: backwardFromDst(plain('logistic')),
  SoftPlus: forward(SOFT_PLUS),
  SoftPlusBackward: backward(SOFT_PLUS),
  Sqrt: forward(plain('sqrt')),
  SqrtBackward: backwardFromDst(plain('sqrt')),
  Square: forward(plain('square')),
  Tanh: forward(plain('tanh')),
  TanhBackward: backwardFromDst(plain('tanh')),
  Reciprocal: defineRecord({
    inputs: floats('src'),
    outputs: floats('dst'),
    attributes: {},
    lower: ([src]) => map('div', [1, src]),
  }),
  PReLU: defineRecord({
    inputs: floats('src', 'slope'),
    outputs: floats('dst'),
    attributes: { ...DATA_FORMAT, per_channel_broadcast: attributes.flag(true) },
    lower: ([src, slope], values) => map('prelu', [src, slopeFor(src, slope, values, values.per_channel_broadcast)]),
  }),
  PReLUBackward: defineRecord({
    inputs: floats('src', 'slope', 'diff_dst'),
    outputs: floats('diff_src', 'diff_slope'),
    attributes: DATA_FORMAT,
    lower([src, given, gradient], values) {
      checkShapeOf('diff_dst', gradient, src.shape);
      const slope = slopeFor(src, given, values, true);
      const isPositive = map('gt', [src, 0]);
      const terms = map('select', [isPositive, 0, map('mul', [src, gradient])]);
      const shared = [...slope.shape.keys()].filter((axis) => slope.shape[axis] === 1);
      return [
        map('select', [isPositive, gradient, map('mul', [gradient, slope])]),
        reshape(reduce('sum', terms, shared), given.shape),
      ];
    },
  }),
};
