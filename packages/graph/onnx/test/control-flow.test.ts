// Branches, loops, functions and shapes that depend on data, against ONNX Runtime.
import { type Engine, type HostTensor, Memory } from '@tsdnn/core';
import { AttributeProto_AttributeType as AttributeType } from 'onnx-buf';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { loadOnnx } from '../src/index.js';
import { expectAgreement } from './agreement.js';
import {
  type Attributes,
  floats,
  type GraphFields,
  integers,
  longs,
  modelBytes,
  nodeProto,
  openPeer,
  runBoth,
  scalar,
  tensorProto,
  valueInfo,
} from './support.js';

const x = floats([3, 4]);
const truth = { shape: [], data: Uint8Array.of(1) };
const named = (...names: string[]) => names.map((name) => ({ name }));
const body = (node: unknown[], output: string[], input: unknown[] = []) => ({
  graph: { node, input, output: named(...output) } as GraphFields,
});
const LOOP_INPUTS = [valueInfo('i', longs([0], [])), valueInfo('going', truth), valueInfo('state', x, ['rows', 4])];
const WEIGHTS = {
  w: floats([4, 4]),
  zero: scalar(0),
  limit: scalar(40),
  three: longs([3], []),
  last: longs([-1], []),
  truth,
  axes: longs([0]),
};

function modelOf(node: unknown[], outputs: string[], functions: object[] = []): Uint8Array {
  const initializer = Object.entries(WEIGHTS).map(([name, tensor]) => tensorProto(name, tensor));
  const input = [valueInfo('x', x, ['rows', 4])];
  return modelBytes({ input, initializer, node, output: named(...outputs) } as GraphFields, 18, functions);
}

const isPositive = [
  nodeProto('ReduceSum', ['x'], ['sum'], { keepdims: 0 }),
  nodeProto('Greater', ['sum', 'zero'], ['flag']),
];
const product = body([nodeProto('Transpose', ['w'], ['t']), nodeProto('MatMul', ['x', 't'], ['a'])], ['a']);
const doubling = [
  nodeProto('Add', ['state', 'state'], ['next']),
  nodeProto('ReduceL1', ['next'], ['size'], { keepdims: 0 }),
  nodeProto('Less', ['size', 'limit'], ['more']),
];
const endless = modelOf(
  [nodeProto('Loop', ['', 'truth', 'x'], ['y'], { body: body([], ['going', 'state'], LOOP_INPUTS) })],
  ['y'],
);

const LIST = {
  name: 'list',
  type: { value: { case: 'sequenceType', value: { elemType: valueInfo('', x, ['?', '?']).type } } },
};
const joined = (attributes: Attributes) => nodeProto('ConcatFromSequence', ['pieces'], ['y'], attributes);

const MODELS: Record<string, Uint8Array> = {
  'a sequence of slices': modelOf(
    [
      nodeProto('Neg', ['last'], ['one']),
      nodeProto('SplitToSequence', ['x', 'one'], ['pieces'], { axis: 0, keepdims: 0 }),
      nodeProto('SplitToSequence', ['x', 'three'], ['uneven'], { axis: 1 }),
      nodeProto('SequenceLength', ['pieces'], ['length']),
      nodeProto('SequenceAt', ['uneven', 'last'], ['rest']),
      joined({ axis: 1, new_axis: 1 }),
    ],
    ['length', 'rest', 'y'],
  ),
  'a sequence that a loop fills': modelOf(
    [
      nodeProto('SequenceEmpty', [], ['none']),
      nodeProto('Loop', ['three', 'truth', 'x', 'none'], ['final', 'pieces'], {
        body: body(
          [
            nodeProto('Concat', ['state', 'x'], ['next'], { axis: 0 }),
            ...doubling.slice(1),
            nodeProto('SequenceInsert', ['list', 'state'], ['longer']),
          ],
          ['more', 'next', 'longer'],
          [...LOOP_INPUTS, LIST],
        ),
      }),
      joined({ axis: 0 }),
    ],
    ['final', 'y'],
  ),
  'a sequence from a branch': modelOf(
    [
      ...isPositive,
      nodeProto('If', ['flag'], ['pieces'], {
        then_branch: body([nodeProto('SequenceConstruct', ['x', 'x'], ['a'])], ['a']),
        else_branch: body([nodeProto('SequenceConstruct', ['x'], ['b'])], ['b']),
      }),
      joined({ axis: -1 }),
    ],
    ['y'],
  ),
  'a branch on data': modelOf(
    [
      ...isPositive,
      nodeProto('If', ['flag'], ['y'], {
        then_branch: product,
        else_branch: body([nodeProto('Concat', ['x', 'w'], ['b'], { axis: 0 })], ['b']),
      }),
    ],
    ['y'],
  ),
  'a branch that selects': modelOf(
    [
      ...isPositive,
      nodeProto('If', ['flag'], ['y'], {
        then_branch: body(
          [
            nodeProto('Relu', ['x'], ['r']),
            nodeProto('NonZero', ['r'], ['n']),
            nodeProto('Cast', ['n'], ['c'], { to: 1 }),
          ],
          ['c'],
        ),
        else_branch: product,
      }),
    ],
    ['y'],
  ),
  'a loop that data ends': modelOf(
    [
      nodeProto('Loop', ['', 'truth', 'x'], ['y', 'sizes'], {
        body: body(doubling, ['more', 'next', 'size'], LOOP_INPUTS),
      }),
    ],
    ['y', 'sizes'],
  ),
  'a short loop': modelOf(
    [
      nodeProto('Loop', ['three', 'truth', 'x'], ['y', 'rows'], {
        body: body(
          [
            nodeProto('MatMul', ['state', 'w'], ['next']),
            nodeProto('Gather', ['w', 'i'], ['row']),
            nodeProto('Identity', ['going'], ['on']),
          ],
          ['on', 'next', 'row'],
          LOOP_INPUTS,
        ),
      }),
    ],
    ['y', 'rows'],
  ),
  'a scan backwards': modelOf(
    [
      nodeProto('Scan', ['zero', 'x'], ['y', 'sums'], {
        num_scan_inputs: 1,
        scan_input_directions: [1],
        scan_output_axes: [1],
        body: body(
          [nodeProto('Add', ['total', 'row'], ['all']), nodeProto('ReduceMax', ['all'], ['most'], { keepdims: 0 })],
          ['most', 'all'],
          [valueInfo('total', scalar(0)), valueInfo('row', x, [4])],
        ),
      }),
    ],
    ['y', 'sums'],
  ),
  'a slice that data ends': modelOf(
    [
      nodeProto('ArgMax', ['x'], ['best'], { axis: 1, keepdims: 0 }),
      nodeProto('ReduceMax', ['best'], ['end']),
      nodeProto('Slice', ['w', 'axes', 'end'], ['rows']),
      nodeProto('Concat', ['rows', 'x'], ['y'], { axis: 0 }),
    ],
    ['y', 'best'],
  ),
  'a selection of constants': modelOf(
    [nodeProto('Relu', ['w'], ['r']), nodeProto('NonZero', ['r'], ['y']), nodeProto('Neg', ['x'], ['z'])],
    ['y', 'z'],
  ),
  'functions with attributes': modelOf(
    [nodeProto('local.Twice', ['x'], ['y'], { slope: { float: 0.3 } })],
    ['y'],
    [
      {
        name: 'Once',
        input: ['a'],
        output: ['b'],
        attribute: ['own'],
        node: [nodeProto('LeakyRelu', ['a'], ['b'], { alpha: { refersTo: 'own', type: AttributeType.FLOAT } })],
      },
      {
        name: 'Twice',
        input: ['a'],
        output: ['c'],
        attribute: ['slope'],
        node: [
          nodeProto('local.Once', ['a'], ['b'], { own: { refersTo: 'slope', type: AttributeType.FLOAT } }),
          nodeProto('local.Once', ['b'], ['c']),
        ],
      },
    ],
  ),
};

const INPUTS: HostTensor[] = [floats([3, 4], -1, 3), floats([2, 4], -3, 1)];

describe.each([...testEngines, interpreterEngines[2]])('$name', ({ name, open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  // Drivers compile slowly, and the stages are steered in the same way everywhere.
  const titles = Object.keys(MODELS).filter((title) => /^(cpu|interpreter)/.test(name) || title.includes('data ends'));
  it.each(titles)('runs %s', async (title) => {
    using model = await loadOnnx(MODELS[title], { engine });
    const peer = await openPeer(MODELS[title]);
    for (const pairs of await Promise.all(INPUTS.map((input) => runBoth(model, peer, { x: input }))))
      expectAgreement(pairs);
    await peer.release();
  });

  it('reports a scatter outside its tensor, and goes on', async () => {
    const input = [valueInfo('at', longs([0], [1, 1]))];
    const initializer = [tensorProto('x', x), tensorProto('row', floats([1, 4]))];
    const node = [nodeProto('ScatterND', ['x', 'at', 'row'], ['y'])];
    using model = await loadOnnx(modelBytes({ input, initializer, node, output: named('y') }), { engine });
    for (const at of [3, -4, 2 ** 32]) {
      await expect(model.run({ at: longs([at], [1, 1]) })).rejects.toThrow(/ScatterND.*index in the data is outside/);
    }
    expect((await model.run({ at: longs([-1], [1, 1]) })).y.data.slice(0, 8)).toEqual(x.data.slice(0, 8));
  });
});

describe('stages', async () => {
  const engine = await interpreterEngines[0].open();
  afterAll(() => engine.dispose());

  it('take and give device memory, and finish after the model is disposed', async () => {
    const model = await loadOnnx(MODELS['a loop that data ends'], { engine });
    const { y } = await model.run({ x });
    const input = Memory.create(engine, { shape: x.shape }, x.data);
    const running = model.run({ x: input }, { outputs: 'device' });
    input.dispose();
    model.dispose();
    expect(await (await running).y.read()).toEqual(y.data);
  });

  it('stop an endless loop on a signal', async () => {
    using model = await loadOnnx(endless, { engine });
    await expect(model.run({ x }, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ name: 'TimeoutError' });
  });

  it('refuse two tensors that pose as a sequence', async () => {
    const forged = body([nodeProto('Constant', [], ['shapes'], { value_ints: [2, 900, 900] })], ['x', 'shapes']);
    const honest = body([nodeProto('SequenceConstruct', ['x'], ['a'])], ['a']);
    const branch = nodeProto('If', ['flag'], ['pieces'], { then_branch: forged, else_branch: honest });
    using model = await loadOnnx(modelOf([...isPositive, branch, joined({ axis: 0 })], ['y']), { engine });
    await expect(model.run({ x: floats([3, 4], 1, 2) })).rejects.toThrow('sequence: expected the shape 810000');
  });

  it('refuse to scan inputs of different lengths', async () => {
    const rows = ['a', 'b'].map((name) => valueInfo(name, floats([4])));
    const sums = body([nodeProto('Add', ['a', 'b'], ['sum'])], ['sum'], rows);
    const scan = nodeProto('Scan', ['x', 'w'], ['y'], { body: sums, num_scan_inputs: 2 });
    using model = await loadOnnx(modelOf([scan], ['y']), { engine });
    await expect(model.run({ x })).rejects.toThrow('expected 3 steps, got the shape 4x4');
  });

  it('refuse to stack slices that end in the middle of a byte', async () => {
    const odd = body(
      [nodeProto('Constant', [], ['slice'], { value: integers([3], 's4') })],
      ['going', 'state', 'slice'],
      LOOP_INPUTS,
    );
    const count = nodeProto('Size', ['x'], ['count']);
    const loop = nodeProto('Loop', ['count', 'truth', 'x'], ['y', 'slices'], { body: odd });
    using model = await loadOnnx(modelOf([count, loop], ['slices']), { engine });
    await expect(model.run({ x })).rejects.toThrow('cannot stack slices of s4');
  });

  it('refuse noise in a loop', async () => {
    const noisy = body([nodeProto('RandomNormalLike', ['state'], ['next'])], ['going', 'next'], LOOP_INPUTS);
    const bytes = modelOf([nodeProto('Loop', ['', 'truth', 'x'], ['y'], { body: noisy })], ['y']);
    await expect(loadOnnx(bytes, { engine })).rejects.toThrow('noise in a loop is not supported');
  });

  it('list unsupported ops inside branches, and refuse a function that calls itself', async () => {
    const odd = body([nodeProto('StringSplit', ['x'], ['a'])], ['a']);
    const branching = modelOf([nodeProto('If', ['truth'], ['y'], { then_branch: product, else_branch: odd })], ['y']);
    await expect(loadOnnx(branching, { engine })).rejects.toThrow('not supported: "StringSplit" (1 node)');
    const call = nodeProto('local.Self', ['x'], ['y']);
    const recursive = modelOf([call], ['y'], [{ name: 'Self', input: ['x'], output: ['y'], node: [call] }]);
    await expect(loadOnnx(recursive, { engine })).rejects.toThrow('nest deeper than 32');
  });
});
