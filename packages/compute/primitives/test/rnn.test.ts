// Recurrent networks of every cell, direction and type, and their gradients.
import { type DataType, type Engine, InvalidArgumentError, type Memory, type MemoryDescriptor } from '@tsdnn/core';
import { KernelCache } from '@tsdnn/kernel';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { describe, expect, it } from 'vitest';
import {
  describeRnn,
  describeRnnBackward,
  type PrimitiveDescriptor,
  type RnnOptions,
  rnnActivations,
  rnnAlgorithms,
  rnnDirections,
} from '../src/index.js';
import { cases, type Draw } from './arbitraries.js';
import { download, onEveryEngine, upload } from './check.js';

const GATES = { vanilla_rnn: 1, vanilla_lstm: 4, vanilla_gru: 3, lbr_gru: 3, vanilla_augru: 3, lbr_augru: 3 };

function drawNetwork(draw: Draw, dtype: DataType, largest: number) {
  const algorithm = draw.pick([...rnnAlgorithms, 'vanilla_lstm'] as const);
  const direction = draw.pick(rnnDirections);
  const isLstm = algorithm === 'vanilla_lstm';
  const [layers, steps, batch] = [draw.pick([1, 1, 2, 3]), draw.pick([1, 2, 3, 4]), draw.size(largest / 4)];
  const stack = [layers, direction.startsWith('bidirectional') ? 2 : 1];
  const [gates, channels, projects] = [GATES[algorithm], draw.size(largest), isLstm && draw.chance(0.5)];
  const state = projects ? draw.size(largest) : channels;
  const source = layers > 1 ? state : draw.size(largest);
  const initial = steps === 1 && gates !== 3 ? draw.size(largest) : state;
  const isQuantized = dtype === 'u8' || dtype === 's8';
  const weights = (shape: number[]) => ({
    ...draw.layout(shape, ['any', 'any', 'x']),
    dtype: isQuantized ? 's8' : dtype,
  });
  const maybe = (shape: number[], type = draw.pick([isQuantized ? 'f32' : dtype, 'f32'])) =>
    draw.chance(0.7) ? { ...draw.layout(shape), dtype: type } : undefined;
  const data = () => draw.pick([dtype, 'f32'] as const);
  const network = {
    algorithm,
    direction,
    activation: algorithm === 'vanilla_rnn' ? draw.pick(rnnActivations) : undefined,
    weightsLayer: weights([...stack, source, gates, channels]),
    weightsIter: weights([...stack, initial, gates, channels]),
    weightsPeephole: isLstm ? maybe([...stack, 3, channels]) : undefined,
    weightsProjection: projects ? weights([...stack, channels, state]) : undefined,
    attention: algorithm.endsWith('augru') ? maybe([steps, batch, 1]) : undefined,
  };
  const shapes = {
    SrcLayer: [steps, batch, source],
    SrcIter: [...stack, batch, initial],
    SrcIterC: isLstm ? [...stack, batch, channels] : undefined,
    Bias: [...stack, gates + Number(algorithm.startsWith('lbr')), channels],
    DstLayer: [steps, batch, state * (direction === 'bidirectional_concat' ? 2 : 1)],
    DstIter: [...stack, batch, state],
    DstIterC: isLstm ? [...stack, batch, channels] : undefined,
  };
  const forward = {
    ...network,
    srcLayer: { ...draw.layout(shapes.SrcLayer), dtype },
    srcIter: maybe(shapes.SrcIter, data()),
    srcIterC: shapes.SrcIterC && maybe(shapes.SrcIterC),
    bias: network.activation === 'relu' ? {} : maybe(shapes.Bias),
    dstLayer: maybe(shapes.DstLayer, data()),
    dstIter: maybe(shapes.DstIter, data()),
    dstIterC: shapes.DstIterC && maybe(shapes.DstIterC),
    ...(isQuantized && {
      quantization: { scale: 100, shift: dtype === 'u8' ? 127.25 : draw.pick([0, -3]) },
      weightsScales: { shape: draw.pick([[1], [channels], [gates, channels]]) },
      weightsProjectionScales: projects ? { shape: draw.pick([[1], [state]]) } : undefined,
    }),
  } as RnnOptions;
  const gradients = Object.entries(shapes).map(([name, shape]) => [`diff${name}`, shape && maybe(shape, 'f32')]);
  const backward = {
    ...network,
    ...Object.fromEntries(gradients),
    diffSrcLayer: draw.layout(shapes.SrcLayer),
    diffWeightsLayer: maybe([...network.weightsLayer.shape], 'f32'),
    diffWeightsIter: maybe([...network.weightsIter.shape], 'f32'),
    diffWeightsOverwrite: draw.chance(0.5),
  };
  return { forward, backward, depth: Math.max(source, initial, channels), seed: draw.integer(0, 1000) };
}

type Case = ReturnType<typeof drawNetwork>;

async function checkNetwork(engine: Engine, { forward, backward, depth, seed }: Case, training: boolean) {
  const { algorithm, activation, direction, quantization } = forward;
  const states = { dtype: forward.srcLayer.dtype ?? 'f32', ...quantization };
  const stored: Record<string, reference.StoredTensors[string]> = {};
  const fill = (name: string, { shape, dtype }: MemoryDescriptor) => {
    const options = { seed: seed + Object.keys(stored).length, depth, activation };
    stored[name] ??= { ...reference.randomRnnValues(name, shape, dtype, options), dtype };
    return stored[name];
  };
  const execute = async (described: PrimitiveDescriptor, isFilled: (name: string) => boolean, workspace?: Memory) => {
    using primitive = await described.compile();
    const entries = Object.entries(primitive.descriptors).map(([name, descriptor]) => {
      if (name === 'workspace' && workspace) return [name, workspace];
      const isRead = !primitive.outputs.includes(name) || isFilled(name);
      return [name, upload(engine, descriptor, isRead ? fill(name, descriptor) : undefined)];
    });
    const memories: Record<string, Memory> = Object.fromEntries(entries);
    await primitive.execute(memories);
    return memories;
  };
  const expectRight = async (name: string, memory: Memory, expected: reference.Reference) => {
    const { mismatches } = reference.compare(
      await download(memory),
      reference.storedRnnOutput(expected, memory.descriptor.dtype, states),
    );
    expect(mismatches, name).toEqual([]);
  };
  const realOptions = () =>
    ({
      ...reference.realRnnTensors(stored, states),
      algorithm,
      activation,
      direction,
      states,
    }) as reference.RnnBackwardOptions;

  const results = await execute(describeRnn(engine, { ...forward, training }), () => false);
  for (const [name, expected] of Object.entries(reference.rnn(realOptions()))) {
    if (results[name]) await expectRight(name, results[name], expected);
  }
  if (!training) return;
  const accumulates = (name: string) => !backward.diffWeightsOverwrite && /^diff(Weights|Bias)/.test(name);
  const gradients = await execute(describeRnnBackward(engine, backward), accumulates, results.workspace);
  for (const [name, expected] of Object.entries(reference.rnnBackward(realOptions()))) {
    const postOps = stored[name] ? [{ kind: 'sum', dst: stored[name] } as const] : [];
    if (gradients[name]) await expectRight(name, gradients[name], reference.withPostOps(expected, postOps));
  }
}

onEveryEngine(({ engine, forAll }) => {
  /** A network has a dozen kernels, which only the CPU compiles quickly. */
  const check = (runs: number, dtypes: readonly DataType[], training: boolean) => {
    const isQuick = engine().capabilities.codeFormat === 'x64';
    const networks = cases((draw) => drawNetwork(draw, draw.pick(dtypes), isQuick ? 40 : 12));
    return forAll(isQuick ? runs : runs / 6, networks, (one) => checkNetwork(engine(), one, training));
  };
  it('runs recurrent networks', () => check(20, ['f32', 'f32', 'bf16', 'f16'], false));
  it('runs quantized recurrent networks', () => check(10, ['u8', 's8'], false));
  it('finds the gradients of recurrent networks', () => check(20, ['f32', 'f32', 'f32', 'bf16', 'f16'], true));
});

describe('recurrent networks', () => {
  const lstm = (steps: number, layers = 1): RnnOptions => ({
    algorithm: 'vanilla_lstm',
    srcLayer: { shape: [steps, 2, 8] },
    weightsLayer: { shape: [layers, 1, 8, 4, 8], tag: 'any' },
    weightsIter: { shape: [layers, 1, 8, 4, 8], tag: 'any' },
  });

  it('compiles as many kernels for 1,000 steps of 6 layers as for 3 steps of 2', async () => {
    const compilations = async (options: RnnOptions) => {
      using engine = await openInterpreterEngine({ schedule: 'vector' });
      (await describeRnn(engine, options).compile()).dispose();
      return KernelCache.of(engine).statistics.compilations;
    };
    expect(await compilations(lstm(1000, 6))).toBe(await compilations(lstm(3, 2)));
  });

  it('passes the first state on when there are no steps', async () => {
    using engine = await openInterpreterEngine({ schedule: 'vector' });
    using primitive = await describeRnn(engine, { ...lstm(0), srcIter: {}, dstIter: {} }).compile();
    const srcIter = reference.randomTensor([1, 1, 2, 8], { seed: 1 });
    const weights = reference.randomTensor([1, 1, 8, 4, 8], { seed: 2 });
    const srcLayer = { shape: [0, 2, 8], data: new Float32Array() };
    const { dstIter } = await primitive.runAll({ srcLayer, srcIter, weightsLayer: weights, weightsIter: weights });
    expect(dstIter.data).toEqual(srcIter.data);
  });

  it.each([
    [{ algorithm: 'vanilla_gru' }, 'weightsLayer: expected the shape 1x1x8x3x8, got 1x1x8x4x8'],
    [{ direction: 'bidirectional_sum' }, 'weightsLayer: expected the shape 1x2x8x4x8'],
    [{ activation: 'relu' }, 'activation: expected nothing, since vanilla_lstm has its own activations'],
    [{ attention: {} }, 'attention: expected nothing'],
    [{ srcIter: { shape: [1, 1, 3, 8] } }, 'srcIter: expected the shape 1x1x2x8'],
    [{ weightsIter: { shape: [1, 1, 7, 4, 8] } }, 'weightsIter: expected the shape 1x1x8x4x8'],
    [{ srcLayer: { shape: [3, 2, 8], dtype: 'u8' } }, 'weightsLayer.dtype: expected one of s8'],
    [{ quantization: { scale: 2 } }, 'quantization: expected nothing, since srcLayer is f32'],
    [{ srcLayer: { shape: [2 ** 20, 2, 8] } }, 'srcLayer.shape[0]: expected an integer from 0 to 65536'],
  ] as [Partial<RnnOptions>, string][])('refuses %j', async (change, message) => {
    using engine = await openInterpreterEngine({ schedule: 'vector' });
    const attempt = () => describeRnn(engine, { ...lstm(3), ...change });
    expect(attempt).toThrow(InvalidArgumentError);
    expect(attempt).toThrow(message);
  });
});
