// A copy into another layout or type, which may also come from another engine.
import { checkOptions, type DescriptorLike, type Engine } from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { PrimitiveDescriptor } from '../api/descriptor.js';
import { checkRuntimeAxes, type RuntimeAxes } from '../api/runtime-sizes.js';
import { checkDestination, checkSource, type DestinationLike } from '../api/tensors.js';
import { lowerReorder } from '../lower/reorder.js';

export interface ReorderOptions extends AttributeOptions {
  /** Its memory may belong to any engine. */
  readonly src: DescriptorLike;
  readonly dst: DestinationLike;
  /** Their sizes come with each execution. The described ones are those that the kernel is tuned for. */
  readonly runtimeAxes?: RuntimeAxes<'src'>;
}

export function describeReorder(engine: Engine, options: ReorderOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['src', 'dst', 'runtimeAxes', ...ATTRIBUTE_OPTIONS]);
  const src = checkSource('src', options.src);
  const sizes = checkRuntimeAxes(options.runtimeAxes, { src }).src.map((isNamed, axis) => (isNamed ? axis : undefined));
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, src.shape, 'x') },
    attributes: options,
    worksInPlace: true,
    takesForeignSource: true,
    runtimeSizes: options.runtimeAxes ? { src: sizes, dst: sizes } : undefined,
    lower({ program, views, isBare, outputElementwise }): void {
      if (isBare) lowerReorder(program, views.src, views.dst);
      else outputElementwise((read) => read(views.src));
    },
  });
}
