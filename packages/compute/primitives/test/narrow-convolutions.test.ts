import * as reference from '@tsdnn/reference';
import { describe, it } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import * as primitives from '../src/index.js';
import { checkTyped, expectStored, runTyped } from './check-typed.js';
import { imitateUnits } from './work-group-cases.js';

const warp = imitateUnits('warp');

const geometry = { strides: [1, 1], dilations: [1, 1], padding: [1, 1], paddingEnd: [1, 1] };

describe.each([warp, ...testEngines.filter(({ name }) => /^(ocl|cuda|webgpu)/.test(name))])('on $name', ({ open }) => {
  it.each(['f16', 'f32'] as const)('takes the taps of three outputs as more of them, in %s', async (dtype) => {
    await using engine = await open();
    const [src, weights, dst] = [
      [1, 8, 5, 6],
      [3, 8, 3, 3],
      [1, 3, 5, 6],
    ].map((shape) => ({ shape, dtype }));
    const options = { ...geometry, src, weights, dst, postOps: [{ kind: 'eltwise', algorithm: 'tanh' }] } as const;
    await checkTyped(engine, primitives.describeConvolution, reference.convolution, options);
  });

  it.each(['f16', 's8'] as const)('adds a channel of zeros to a picture in %s', async (dtype) => {
    await using engine = await open();
    // On so small a device, the copies pay.
    const capabilities = { ...engine.capabilities, computeUnits: 1, subgroupSize: 1 };
    Object.defineProperty(engine, 'capabilities', { value: capabilities });
    const [src, weights] = [
      [1, 3, 9, 10],
      [8, 3, 3, 3],
    ].map((shape) => ({ shape, dtype }));
    const options = { ...geometry, src, weights, dst: { shape: [1, 8, 9, 10] } };
    await checkTyped(engine, primitives.describeConvolution, reference.convolution, options);
  });

  it.each(['f16', 'f32'] as const)('finds the gradient of small groups together, in %s', async (dtype) => {
    await using engine = await open();
    const [src, diffWeights, diffDst] = [
      [2, 12, 4, 5],
      [6, 3, 2, 3, 3],
      [2, 18, 4, 5],
    ].map((shape) => ({ shape, dtype }));
    const options = { ...geometry, src, diffWeights, diffDst };
    const own = await runTyped(primitives.describeConvolutionBackwardWeights(engine, options));
    const expected = reference.convolutionBackwardWeights({ ...geometry, ...own } as never);
    expectStored(own.diffWeights, expected.diffWeights, dtype);
  });
});
