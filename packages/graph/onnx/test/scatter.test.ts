// A scatter changes its source in place, but only where nobody else reads that.
import { openCpuEngine } from '@tsdnn/cpu';
import { expect, it } from 'vitest';
import { loadOnnx } from '../src/index.js';
import { expectAgreement } from './agreement.js';
import {
  floats,
  type GraphFields,
  longs,
  modelBytes,
  nodeProto,
  openPeer,
  runBoth,
  tensorProto,
  valueInfo,
} from './support.js';

it.each([
  ['nobody else reads', 'x', 0],
  ['a later op reads', 'joined', 1],
  ['a later op reads a piece of', 'piece', 1],
])('scatters into a tensor that %s', async (_, read, copies) => {
  const x = floats([2, 5]);
  const node = [
    nodeProto('Abs', ['x'], ['piece']),
    nodeProto('Concat', ['piece', 'x'], ['joined'], { axis: 0 }),
    nodeProto('ScatterND', ['joined', 'at', 'row'], ['y']),
    nodeProto('Neg', [read], ['z']),
  ];
  const initializer = [tensorProto('at', longs([1], [1, 1])), tensorProto('row', floats([1, 5]))];
  const output = [{ name: 'y' }, { name: 'z' }];
  const bytes = modelBytes({ input: [valueInfo('x', x)], initializer, node, output } as GraphFields);
  await using engine = await openCpuEngine();
  using model = await loadOnnx(bytes, { engine });
  const peer = await openPeer(bytes);
  expectAgreement(await runBoth(model, peer, { x }));
  await peer.release();
  const kernels = await model.kernels({ x });
  const scattering = kernels.filter(({ label, outputs }) => label.startsWith('ScatterND') && outputs.includes('y'));
  expect(scattering).toHaveLength(1 + copies);
});
