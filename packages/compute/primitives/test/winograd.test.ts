import { type Memory, MemoryDescriptor } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import * as lowering from '../src/lowering.js';
import { cases } from './arbitraries.js';
import { download, onEveryEngine, upload } from './check.js';

const convolutions = cases((draw) => {
  const [padding, paddingEnd] = [0, 1].map(() => [draw.pick([0, 1, 1, 2]), draw.pick([0, 1, 1, 2])]);
  const sizes = [draw.size(14), draw.size(14)].map((size) => size + 2);
  const window = { kernel: [3, 3], strides: [1, 1], dilations: [1, 1], padding, paddingEnd };
  const [batch, inputs, outputs] = [draw.integer(1, 2), draw.size(40), draw.size(40)];
  const block = draw.chance(0.5) ? ([draw.integer(1, 3), draw.integer(1, 4)] as const) : undefined;
  return {
    window,
    plan: { tile: draw.pick([2, 4] as const), block },
    src: { shape: [batch, inputs, ...sizes], tag: draw.pick(['nhwc', 'nhwc', 'nchw']) },
    weights: { shape: [1, outputs, inputs, 3, 3] },
    dst: { shape: [batch, outputs, ...lowering.windowCounts(sizes, window)], tag: draw.pick(['nhwc', 'nhwc', 'nchw']) },
  };
});

onEveryEngine(({ engine, forAll }) => {
  test('Winograd convolution with a residual agrees with the reference', () =>
    forAll(25, convolutions, async ({ window, plan, ...tensors }) => {
      const [src, weights, dst] = Object.values(tensors).map((options) => MemoryDescriptor.from(options));
      const descriptors = [src, weights, dst, dst, lowering.winogradWeightsLayout(engine(), plan.tile, weights.shape)];
      const builder = new lowering.ProgramBuilder(engine());
      const views = descriptors.map((layout) => lowering.viewOf(builder.argument('tensor', layout.byteLength), layout));
      const value = lowering.apply('add', [lowering.RESULT, lowering.read(views[2], dst.shape)]);
      const usable = builder.schedule.generatePipeline ? plan : { tile: plan.tile };
      lowering.lowerWinogradWeights(builder, plan.tile, views[1], views[4]);
      lowering.lowerWinograd(builder, usable, views[0], views[4], window, views[3], value);
      using program = await builder.compile();

      const inputs = [src, weights, dst].map(({ shape }, seed) => reference.randomTensor(shape, { seed }));
      const memories: Memory[] = descriptors.map((layout, at) => upload(engine(), layout, inputs[at]));
      await program.run(memories);
      const sum = reference.convolution({ ...window, src: inputs[0], weights: inputs[1] });
      const expected = reference.withPostOps(sum, [{ kind: 'binary', algorithm: 'add', src1: inputs[2] }]);
      expect(reference.relativeL2((await download(memories[3])).data, reference.evaluate(expected).data)).toBeLessThan(
        2e-6,
      );
    }));
});
