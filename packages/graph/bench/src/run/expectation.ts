// What a problem's outputs must be: its reference, with every attribute around it in oneDNN's order.
import { arrayTypeOf, type DataType, type MemoryDescriptor } from '@tsdnn/core';
import {
  decode,
  dequantize,
  dynamicScales,
  encode,
  type Factors,
  formatOf,
  inDoublePrecision,
  type PostOp,
  type Quantization,
  quantize,
  type Reference,
  scaleTolerance,
  storedAs,
  type Tensor,
  withDropout,
  withoutRounding,
  withPostOps,
  withScaledSources,
} from '@tsdnn/reference';
import type { ProblemPostOp } from '../attributes/post-ops.js';
import type { Tensors } from '../drivers/driver.js';
import { type Problem, referencesOf } from '../problem.js';

export interface Run {
  readonly problem: Problem;
  readonly descriptors: Tensors<MemoryDescriptor>;
  readonly inputs: Tensors<Tensor>;
  /** What the primitive wrote, with the main output first. A dropout mask and computed scales bear on that one. */
  readonly results: Tensors<Tensor>;
}

/** By the output's name. One that only the primitive understands, such as some workspaces, has no reference. */
export function expectedOutputs(run: Run): Tensors<Reference | undefined> {
  const { problem, descriptors, inputs, results } = run;
  const [main] = Object.keys(results);
  const scaled = problem.scalesResult
    ? []
    : Object.keys(inputs).filter((name) => name !== main && isQuantized(run, name));
  const realInputs = Object.fromEntries(
    scaled.map((name) => [name, dequantize(inputs[name], quantizationOf(run, name))]),
  );
  const references = { ...referencesOf(problem, { ...inputs, ...realInputs }, main) };

  const plain = references[main] as Reference;
  // Arithmetic behind the operation takes an s32 through f32.
  const hasArithmetic = problem.attributes.postOps || isQuantized(run, main);
  const converted = hasArithmetic && descriptors.src?.dtype === 's32' ? [inputs.src] : [];
  const rounded = [...Object.values(realInputs), ...converted];
  // A contraction's tolerance grows with its terms, and so covers the rounding of its sources.
  const finished = applyChain(run, problem.operations ? plain : withScaledSources(plain, rounded), main);
  const dynamic = problem.attributes.scales?.[main];
  references[main] = quantize(finished, finalQuantization(run, main));

  const stored = Object.keys(results).map((name) => {
    const reference = references[name] && withPrecision(run, references[name], descriptors[name].dtype);
    const rounding = problem.attributes.rounding?.[name];
    const options = { rounding, saturates: Boolean(rounding ?? dynamic?.mode) };
    return [name, reference && storedAs(reference, descriptors[name].dtype, options)];
  });
  const expected = Object.fromEntries(stored);
  if (!dynamic?.mode) return expected;
  const scales = dynamicScales(finished, { ...dynamic, mode: dynamic.mode, dstType: descriptors[main].dtype });
  return { ...expected, [`${main}Scales`]: { ...scales, shape: results[`${main}Scales`].shape } };
}

function isQuantized({ problem: { attributes } }: Run, name: string): boolean {
  return Boolean(attributes.scales?.[name] ?? attributes.zeroPoints?.[name]);
}

function quantizationOf({ problem: { attributes }, inputs, results }: Run, name: string): Quantization {
  const factors = (kind: 'scales' | 'zeroPoints', argument: string): Factors | undefined =>
    attributes[kind]?.[name] && { ...attributes[kind][name], data: (inputs[argument] ?? results[argument]).data };
  return { scales: factors('scales', `${name}Scales`), zeroPoints: factors('zeroPoints', `${name}ZeroPoints`) };
}

/** After a depthwise post-op only its own scales are left, since those of `dst` served the tensor in between. */
function finalQuantization(run: Run, main: string): Quantization {
  const at = run.problem.attributes.postOps?.findIndex(({ kind }) => kind === 'depthwise') ?? -1;
  return at < 0 ? quantizationOf(run, main) : { scales: run.inputs[`postOp${at}DstScales`] };
}

/** Tolerances are those of f32, unless the problem is computed in f64 or wholly in integers. */
function withPrecision({ problem, descriptors }: Run, reference: Reference, dtype: DataType): Reference {
  const types = Object.values(descriptors).map((descriptor) => descriptor.dtype);
  const { scales, postOps, dropout } = problem.attributes;
  const isIntegerSum = problem.operations && types.every((type) => formatOf(type).isInteger) && !descriptors.bias;
  if (isIntegerSum && !scales && !postOps && !dropout) return withoutRounding(reference);
  const widened = scaleTolerance(reference, problem.toleranceFactor ?? 1);
  return dtype === 'f64' && types.every((type) => type === 'f64') ? inDoublePrecision(widened) : widened;
}

/** What happens between the operation and the destination's own scales. */
function applyChain(run: Run, reference: Reference, main: string): Reference {
  const { problem, inputs, results } = run;
  let result = reference;
  if (problem.scalesResult && inputs.srcScales) {
    result = withPostOps(result, [{ kind: 'binary', algorithm: 'mul', src1: { ...inputs.srcScales, shape: [] } }]);
  }
  if (problem.attributes.dropout) {
    result = withDropout(result, { probability: inputs.dropoutProbability.data[0], mask: results.dropoutMask });
  }
  const { postOps = [] } = problem.attributes;
  return withPostOps(
    result,
    postOps.map((postOp, index) => postOpOf(run, main, postOp, `postOp${index}`)),
  );
}

function postOpOf(run: Run, main: string, postOp: ProblemPostOp, name: string): PostOp {
  const { problem, descriptors, inputs } = run;
  switch (postOp.kind) {
    case 'eltwise':
      return postOp;
    case 'sum':
      return { ...postOp, dst: reinterpret(inputs[main], descriptors[main].dtype, postOp.dtype) };
    case 'binary':
      if (postOp.algorithm !== 'select') return { kind: 'binary', algorithm: postOp.algorithm, src1: inputs[name] };
      return { kind: 'select', src1: inputs[name], src2: inputs[`${name}Condition`] };
    case 'prelu':
      return { ...postOp, weights: inputs[name] };
    case 'depthwise': {
      const scales = postOp.weightsScales && { ...postOp.weightsScales, data: inputs[`${name}Scales`].data };
      const between = { srcType: problem.tensors.dst.dtype, srcQuantization: quantizationOf(run, main) };
      return { ...postOp, ...between, weights: dequantize(inputs[name], { scales }), bias: inputs[`${name}Bias`] };
    }
  }
}

/** The same bits as another type. */
function reinterpret({ shape, data }: Tensor, from: DataType, to: DataType = from): Tensor {
  return { shape, data: decode(to, new (arrayTypeOf(to))(encode(from, data).buffer), data.length) };
}
