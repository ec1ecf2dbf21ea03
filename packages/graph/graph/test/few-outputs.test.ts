// Convolutions and deconvolutions to a picture or a mask, whose taps count as channels on a CPU.
import * as reference from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { expectClose, familiesOf, graphOf, onEngines, random, testEngines, vectorInterpreter } from './support.js';

const logistic = ({ shape, data }: reference.Tensor<Float64Array>) => ({
  shape,
  data: data.map((sum) => 1 / (1 + Math.exp(-sum))),
});

onEngines([vectorInterpreter, ...testEngines], (engine, name) => {
  it.each([
    ['convolution', [2, 20, 7, 9], [1, 20, 3, 3], { padding: [1, 1] }],
    ['convolution', [1, 32, 9, 12], [3, 32, 7, 7], { padding: [3, 2], paddingEnd: [1, 4], strides: [2, 1] }],
    ['convolution', [1, 40, 8, 11], [2, 40, 2, 5], { padding: [0, 4], dilations: [3, 2] }],
    ['convolution', [3, 33, 41], [1, 33, 7], { padding: [3], strides: [2] }],
    ['deconvolution', [2, 12, 5, 7], [1, 12, 2, 2], { strides: [2, 2] }],
  ] as const)('%s of %j by %j', async (kind, shape, weightsShape, window) => {
    const [src, weights] = [random(shape), random(weightsShape, -0.2, 0.2)];
    const [outputs, inputs, ...kernel] = weightsShape;
    const given = kind === 'convolution' ? weights : { ...weights, shape: [inputs, outputs, ...kernel] };
    const graph = graphOf(['batch', ...shape.slice(1)], (own, x) =>
      own.op('logistic', [own.op(kind, [x, own.constant(given)], window)]),
    );
    using compiled = await graph.compile(engine(), { varyingSizes: true });
    const expected = logistic(
      reference.evaluate(
        (kind === 'convolution' ? reference.convolution : reference.deconvolution)({ src, weights, ...window }),
      ),
    );
    expectClose((await compiled.run({ x: src })).y, expected);
    if (name === vectorInterpreter.name)
      expect(await familiesOf(compiled, { x: src })).toContain('contract reduce map');
  });
});
