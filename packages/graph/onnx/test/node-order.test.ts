// Files whose nodes are out of order, as converters to f16 write them.
import { openCpuEngine } from '@tsdnn/cpu';
import { expect, it } from 'vitest';
import { loadOnnx } from '../src/index.js';
import { floats, type GraphFields, modelBytes, nodeProto, valueInfo } from './support.js';

const x = floats([4]);
const modelOf = (...node: unknown[]) =>
  modelBytes({ input: [valueInfo('x', x)], node, output: [{ name: 'y' }] } as GraphFields);

it('runs nodes that come before those that they read', async () => {
  await using engine = await openCpuEngine();
  const nodes = [
    nodeProto('Sub', ['a', 'b'], ['y']),
    nodeProto('Add', ['a', 'a'], ['b']),
    nodeProto('Abs', ['x'], ['a']),
  ];
  using model = await loadOnnx(modelOf(...nodes), { engine });
  expect((await model.run({ x })).y.data).toEqual((x.data as Float32Array).map((value) => -Math.abs(value)));
});

it('names a node on a cycle', async () => {
  await using engine = await openCpuEngine();
  const bytes = modelOf(nodeProto('Add', ['x', 'b'], ['y']), nodeProto('Abs', ['y'], ['b']));
  await expect(loadOnnx(bytes, { engine })).rejects.toThrow('Add #0 needs "b"');
});
