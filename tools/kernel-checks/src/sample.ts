// Small problems that take the work-group schedule through each family, variant and type.
import { type DataType, dataTypes, type Engine } from '@tsdnn/core';
import * as lower from '@tsdnn/primitives/lowering';

type Shape = readonly lower.Extent[];

/** Declares a dense argument. `order` lists its axes from outermost to innermost. */
type Declare = (shape: Shape, order?: readonly number[], dtype?: DataType) => lower.View;

export type Problem = (program: lower.ProgramBuilder, tensor: Declare) => void;

/** What the one symbolic size is in a run. It is odd, so that the last group is partly empty. */
const SIZES = [37];

const WINDOW = { kernel: [3, 3], strides: [2, 2], dilations: [1, 1], padding: [1, 1], paddingEnd: [1, 1] };
const CHANNELS_LAST = lower.channelsLast(4);

function symbolic(maximum: number): lower.Extent {
  return lower.extent.symbolic({ id: 0, minimum: 1, typical: 32, maximum });
}

function map(algorithm: lower.EltwiseAlgorithm, shape: Shape, order?: readonly number[]): Problem {
  return (program, tensor) =>
    lower.lowerMap(program, tensor(shape), lower.apply(algorithm, [lower.read(tensor(shape, order), shape)]));
}

/** Loads and stores each type by way of `f32`. It is one kernel, since starting a compiler takes longer than a type. */
function conversions(shape: Shape): Problem {
  return (program, tensor) => {
    const stores = SAMPLE_TYPES.map((dtype) => {
      const loaded = lower.convert(lower.read(tensor(shape, undefined, dtype), shape), 'f32');
      return lower.storeTo(tensor(shape, undefined, dtype), lower.apply('mul', [loaded, 1.5]));
    });
    program.add({ family: 'map', axes: lower.axesOf(shape), stores });
  };
}

function softmax(shape: Shape, axis: number): Problem {
  return (program, tensor) =>
    lower.lowerReduce(program, shape, [axis], tensor(shape), lower.softmax(lower.read(tensor(shape), shape)));
}

function matmul(m: lower.Extent, n: number, k: number): Problem {
  return (program, tensor) => lower.lowerMatmul(program, tensor([m, k]), tensor([k, n]), tensor([m, n]), lower.RESULT);
}

/** `batch` are the axes in front. */
export function attention(
  batch: Shape,
  [queries, keys, depth]: readonly number[],
  { dtype, fpmath = 'strict' }: { readonly dtype?: DataType; readonly fpmath?: lower.FpmathMode } = {},
): Problem {
  const shape = [...batch, queries, keys];
  const last = shape.length - 1;
  return (program, tensor) => {
    program.fpmath = fpmath;
    const [query, key, value, dst] = [queries, keys, keys, queries].map((rows) =>
      tensor([...batch, rows, depth], undefined, dtype),
    );
    const [scores, weights] = [program.temporary('f32', shape), program.temporary('f32', shape)];
    lower.lowerMatmul(program, query, lower.permute(key, [...batch.keys(), last, last - 1]), scores);
    lower.lowerReduce(program, shape, [last], weights, lower.softmax(lower.read(scores, shape)));
    lower.lowerMatmul(program, weights, value, dst);
    lower.fuseAttention(program);
  };
}

/** A kernel with an f64 has no vectors, so that type gets its own, on the devices that have it. */
const SAMPLE_TYPES: readonly DataType[] = dataTypes.filter((dtype) => dtype !== 'f64');

const DOUBLES: Problem = (program, tensor) => {
  const [src, dst] = (['f64', 's32'] as const).map((dtype) => tensor([3, 40], undefined, dtype));
  lower.lowerReduce(program, src.shape, [1], dst, lower.logSoftmax(lower.read(src, src.shape)));
};

const PROBLEMS: readonly Problem[] = [
  map('gelu_erf', [9, 20]),
  // So large a bound needs 64-bit indices.
  map('abs', [symbolic(2 ** 31), 3]),
  map('abs', [37, 21], [1, 0]),
  map('abs', [36, 24], [1, 0]),
  conversions([12]),
  softmax([5, 72], 1),
  softmax([3, symbolic(100_000)], 1),
  softmax([70, 12], 0),
  (program, tensor) =>
    lower.lowerPooling(
      program,
      'max',
      tensor([1, 8, 9, 9], CHANNELS_LAST),
      WINDOW,
      tensor([1, 8, 5, 5], CHANNELS_LAST),
    ),
  matmul(symbolic(1000), 19, 21),
  attention([], [37, 21, 16]),
  (program, tensor) => {
    const [src, dst] = [tensor([1, 4, 9, 9], CHANNELS_LAST), tensor([1, 12, 5, 5], CHANNELS_LAST)];
    const value = lower.apply('relu', [lower.RESULT]);
    lower.lowerConvolution(program, { src, weights: tensor([1, 12, 4, 3, 3]), window: WINDOW, dst, value });
  },
];

function narrowMatmul(
  types: readonly DataType[],
  order: readonly number[],
  fpmath: lower.FpmathMode = 'strict',
): Problem {
  return (program, tensor) => {
    program.fpmath = fpmath;
    const [src, weights] = [tensor([symbolic(1000), 80], undefined, types[0]), tensor([80, 48], order, types[1])];
    lower.lowerMatmul(program, src, weights, tensor([symbolic(1000), 48]), lower.RESULT);
  };
}

/** For devices with matrix units: each type of factor, weights that run either way, and short and long attention. */
export const MATRIX_PROBLEMS: readonly Problem[] = [
  narrowMatmul(['f16', 'f16'], [0, 1]),
  narrowMatmul(['bf16', 'bf16'], [1, 0]),
  narrowMatmul(['u8', 's8'], [0, 1]),
  narrowMatmul(['s8', 's8'], [1, 0]),
  narrowMatmul(['f32', 'f32'], [0, 1], 'tf32'),
  attention([], [37, 21, 16], { fpmath: 'f16' }),
  attention([], [37, 260, 16], { fpmath: 'bf16' }),
];

/** Compiles each problem for `engine`, and runs it on buffers with no byte to spare. Returns the kernels' names. */
export async function runSample(engine: Engine, problems?: readonly Problem[]): Promise<string[]> {
  const usual = engine.capabilities.features.includes('f64') ? [...PROBLEMS, DOUBLES] : PROBLEMS;
  const names: string[] = [];
  for (const problem of problems ?? usual) {
    const builder = new lower.ProgramBuilder(engine);
    const byteLengths: number[] = [];
    problem(builder, (shape, order, dtype = 'f32') => {
      const byteLength = lower.denseByteLength(dtype, shape);
      byteLengths.push(lower.extent.evaluate(byteLength, SIZES));
      return lower.viewOf(builder.argument('tensor', byteLength), lower.denseLayout(dtype, shape, order));
    });
    using program = await builder.compile();
    const buffers = byteLengths.map((byteLength) => ({ storage: engine.allocate(byteLength) }));
    for (const buffer of buffers) engine.stream.write(buffer, new Uint8Array(buffer.storage.byteLength).fill(1));
    await program.run(buffers, SIZES);
    for (const { storage } of buffers) storage.dispose();
    names.push(...program.launches.map((launch) => launch.kernel));
  }
  return names;
}
