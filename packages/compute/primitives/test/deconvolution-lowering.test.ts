import { MemoryDescriptor } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import * as lowering from '../src/lowering.js';
import { cases } from './arbitraries.js';
import { download, onEveryEngine, upload } from './check.js';

const deconvolutions = cases((draw) => {
  const { geometry, kernel, input, output } = draw.window(draw.pick([1, 2, 2]), 14);
  const isDepthwise = draw.chance(0.25);
  const [groups, outputs, inputs] = isDepthwise
    ? [draw.size(20), 1, 1]
    : [draw.integer(1, 2), draw.size(20), draw.size(20)];
  return {
    window: { ...geometry, kernel },
    weightsShape: [groups, outputs, inputs, ...kernel],
    isPacked: draw.chance(0.7),
    src: { shape: [2, groups * inputs, ...output], tag: draw.pick(['axb', 'x']) },
    dst: { shape: [2, groups * outputs, ...input], tag: draw.pick(['axb', 'x']) },
  };
});

const dot = (a: reference.Tensor, b: reference.Tensor) =>
  Array.from(a.data).reduce((sum, value, at) => sum + value * b.data[at], 0);

onEveryEngine(({ engine, forAll }) => {
  test('deconvolution is the adjoint of convolution', () =>
    forAll(40, deconvolutions, async ({ window, weightsShape, isPacked, ...tensors }) => {
      const packed = lowering.convolutionWeightsLayout(engine(), weightsShape);
      const layouts = [tensors.src, isPacked ? packed : { shape: weightsShape }, tensors.dst].map((layout) =>
        MemoryDescriptor.from(layout),
      );
      const builder = new lowering.ProgramBuilder(engine());
      const views = layouts.map((layout) => lowering.viewOf(builder.argument('tensor', layout.byteLength), layout));
      lowering.lowerDeconvolution(builder, views[0], views[1], window, views[2]);
      using program = await builder.compile();
      const [src, weights, probe] = layouts.map(({ shape }, seed) => reference.randomTensor(shape, { seed }));
      const memories = [
        upload(engine(), layouts[0], src),
        upload(engine(), layouts[1], weights),
        upload(engine(), layouts[2]),
      ];
      await program.run(memories);

      const swapped = layouts[1].permute([0, 2, 1, ...window.kernel.map((_, axis) => 3 + axis)]);
      const transposed = await download(memories[1].view(swapped));
      const convolved = reference.evaluate(reference.convolution({ ...window, src: probe, weights: transposed }));
      const result = await download(memories[2]);
      expect(Math.abs(dot(result, probe) - dot(src, convolved))).toBeLessThanOrEqual(
        2e-6 * Math.sqrt(dot(result, result)),
      );
    }));
});
