// One of ONNX's node tests: a folder with a model, its inputs and the expected outputs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import { arrayTypeOf, type Engine, elementCount, type HostTensor, UnimplementedError } from '@tsdnn/core';
import { decode } from '@tsdnn/reference';
import { type GraphProto, ModelProtoSchema, TensorProto_DataType as OnnxType } from 'onnx-buf';
import { readTensorProto } from '../src/file/schema.js';
import { readTensor } from '../src/file/tensors.js';
import { loadOnnx } from '../src/index.js';

const [RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE] = [1e-3, 1e-5];

const COMMON_TYPES = [OnnxType.FLOAT, OnnxType.INT32, OnnxType.INT64, OnnxType.INT8, OnnxType.UINT8, OnnxType.BOOL];
const RANDOM_OPS = /^(Random.*|Bernoulli|Multinomial)$/;

export interface Outcome {
  /** An error that is not a refusal counts as wrong. */
  readonly verdict: 'passed' | 'refused' | 'random' | 'wrong';
  readonly reason?: string;
  /** Whether its tensors have common types, and its ops are not random. */
  readonly isEligible: boolean;
}

function isRandom({ node }: GraphProto): boolean {
  return node.some(({ opType }) => RANDOM_OPS.test(opType));
}

function isEligible(graph: GraphProto): boolean {
  const hasCommonTypes = [...graph.input, ...graph.output].every(
    ({ type }) => type?.value.case === 'tensorType' && COMMON_TYPES.includes(type.value.value.elemType),
  );
  return hasCommonTypes && !isRandom(graph);
}

function describeDifference(got: Required<HostTensor>, expected: Required<HostTensor>): string | undefined {
  const [own, wanted] = [got, expected].map(({ dtype, shape }) => `${dtype} [${shape}]`);
  if (own !== wanted) return `${own} instead of ${wanted}`;
  const isFloat = /^b?f/.test(got.dtype);
  const [ours, theirs] = [got, expected].map(({ dtype, shape, data }) =>
    dtype === 's64' ? data : decode(dtype, data, elementCount(shape)),
  );
  for (let at = 0; at < theirs.length; at++) {
    const [a, b] = [ours[at], theirs[at]] as number[];
    const isClose = isFloat && Math.abs(a - b) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * Math.abs(b);
    if (!Object.is(a, b) && !(isClose && Number.isFinite(b))) return `element ${at} is ${a} instead of ${b}`;
  }
  return undefined;
}

async function readTensorFile(path: string): Promise<Required<HostTensor>> {
  const tensor = readTensor(await readTensorProto(readFileSync(path)));
  if ('data' in tensor) return tensor;
  const { shape, dtype, contents } = tensor;
  return { shape, dtype, data: new (arrayTypeOf(dtype))(new Uint8Array(contents as Uint8Array).buffer) };
}

export async function runNodeTest(engine: Engine, folder: string): Promise<Outcome> {
  const bytes = readFileSync(join(folder, 'model.onnx'));
  const graph = fromBinary(ModelProtoSchema, bytes).graph as GraphProto;
  const outcome = (verdict: Outcome['verdict'], reason?: string): Outcome => ({
    verdict,
    reason,
    isEligible: isEligible(graph),
  });
  const read = (name: string): Promise<Required<HostTensor>> =>
    readTensorFile(join(folder, 'test_data_set_0', `${name}.pb`));
  try {
    using model = await loadOnnx(bytes, { engine });
    // The expected noise is NumPy's, which the specification does not ask for.
    if (isRandom(graph)) return outcome('random');
    const inputs = model.inputs.map(async ({ name }, at) => [name, await read(`input_${at}`)]);
    const outputs = await model.run(Object.fromEntries(await Promise.all(inputs)));
    for (const [at, { name }] of model.outputs.entries()) {
      const difference = describeDifference(outputs[name], await read(`output_${at}`));
      if (difference) return outcome('wrong', `${name}: ${difference}`);
    }
    return outcome('passed');
  } catch (error) {
    return outcome(error instanceof UnimplementedError ? 'refused' : 'wrong', String(error));
  }
}
