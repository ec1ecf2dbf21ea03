// Joins tensors along one axis.
import { checkArrayLength, checkOptions, type DescriptorLike, type Engine, MAX_RANK } from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkAxis,
  checkDestination,
  checkRank,
  checkShapeIs,
  checkSource,
  type DestinationLike,
  plainTag,
} from '../api/tensors.js';
import { lowerConcat } from '../lower/reorder.js';

/** Each source takes a kernel of its own. */
const MAX_CONCAT_SOURCES = 1024;

export interface ConcatOptions extends AttributeOptions {
  /** Source `i` is the argument `src${i}`. They differ only in their sizes along `axis`. */
  readonly sources: readonly DescriptorLike[];
  /** A negative one counts from the end. */
  readonly axis: number;
  readonly dst?: DestinationLike;
}

export function describeConcat(engine: Engine, options: ConcatOptions): PrimitiveDescriptor<`src${number}`, never> {
  checkOptions('options', options, ['sources', 'axis', 'dst', ...ATTRIBUTE_OPTIONS]);
  const given = checkArrayLength('sources', options.sources, 1, MAX_CONCAT_SOURCES);
  const sources = Array.from(given, (source, at) => checkSource(`sources[${at}]`, source));
  const [first] = sources;
  checkRank('sources[0]', first, 1, MAX_RANK);
  const axis = checkAxis(options.axis, first.rank);
  for (const [at, source] of sources.entries()) {
    checkShapeIs(`sources[${at}]`, source, first.shape.with(axis, source.shape[axis] ?? first.shape[axis]));
  }
  const total = sources.reduce((sum, source) => sum + source.shape[axis], 0);
  return new PrimitiveDescriptor<`src${number}`, never>(engine, {
    sources: Object.fromEntries(sources.map((source, at) => [`src${at}`, source])),
    outputs: { dst: checkDestination(options.dst, first.shape.with(axis, total), plainTag(first)) },
    attributes: options,
    lower: ({ program, views, plain, output }) => {
      const parts = sources.map((_, at) =>
        options.scales?.[`src${at}`] ? plain(views[`src${at}`]) : views[`src${at}`],
      );
      output((target) => lowerConcat(program, parts, axis, target));
    },
  });
}
