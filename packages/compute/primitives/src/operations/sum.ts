// The weighted sum of any number of tensors.
import { checkArrayLength, checkNumber, checkOptions, type DescriptorLike, type Engine } from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { PrimitiveDescriptor } from '../api/descriptor.js';
import { checkDestination, checkShapeIs, checkSource, type DestinationLike } from '../api/tensors.js';
import { lowerElementwise, plainTemporaryLike, type Reader } from '../lower/reorder.js';
import { apply, convert, type Expression } from '../problem/expression.js';
import type { View } from '../problem/view.js';

const MAX_SUM_SOURCES = 1024;

/** A CPU prefetches about this many streams. Further sources go to further kernels. */
const SOURCES_IN_A_KERNEL = 16;

/** Beside its sources a kernel takes the sum so far, its result and the status word. */
const OTHER_BUFFERS = 3;

export interface SumOptions extends AttributeOptions {
  /** Source `i` is the argument `src${i}`. They have one shape. */
  readonly sources: readonly DescriptorLike[];
  /** One for each source. Default: 1. */
  readonly factors?: readonly number[];
  readonly dst?: DestinationLike;
}

export function describeSum(engine: Engine, options: SumOptions): PrimitiveDescriptor<`src${number}`, never> {
  checkOptions('options', options, ['sources', 'factors', 'dst', ...ATTRIBUTE_OPTIONS]);
  const given = checkArrayLength('sources', options.sources, 1, MAX_SUM_SOURCES);
  const first = checkSource('sources[0]', given[0]);
  const sources = Array.from(given, (source, at) =>
    checkShapeIs(`sources[${at}]`, checkSource(`sources[${at}]`, source), first.shape),
  );
  const factors = Array.from(
    checkArrayLength('factors', options.factors ?? sources.map(() => 1), sources.length, sources.length),
    (factor, at) => checkNumber(`factors[${at}]`, factor),
  );
  return new PrimitiveDescriptor<`src${number}`, never>(engine, {
    sources: Object.fromEntries(sources.map((source, at) => [`src${at}`, source])),
    outputs: { dst: checkDestination(options.dst, first.shape, first.tag) },
    attributes: options,
    worksInPlace: true,
    lower({ program, views, plain, outputElementwise }): void {
      const most = Math.min(SOURCES_IN_A_KERNEL, engine.capabilities.maxKernelBuffers - OTHER_BUFFERS);
      let terms = factors.map((factor, at): [View, number] => [views[`src${at}`], factor]);
      while (terms.length > most) {
        const part = plainTemporaryLike(program, { ...views.dst, dtype: 'f32' });
        lowerElementwise(program, part, (read) =>
          weightedSum(terms.slice(0, most), (view) => convert(read(plain(view)), 'f32')),
        );
        terms = [[part, 1], ...terms.slice(most)];
      }
      outputElementwise((read) => weightedSum(terms, read));
    },
  });
}

function weightedSum(terms: readonly (readonly [View, number])[], read: Reader): Expression {
  return terms
    .map(([view, factor]) => (factor === 1 ? read(view) : apply('mul', [read(view), factor])))
    .reduce((sum, term) => apply('add', [sum, term]));
}
