// The --reorder, --concat, --sum and --shuffle drivers.
import type { DataType } from '@tsdnn/core';
import { exactly, formatOf } from '@tsdnn/reference';
import { maskedAxes, parseMask } from '../attributes/masks.js';
import { nameDims, parseDims } from '../input/descriptors.js';
import { choiceOption, integerOption, lackingOption, parseReal } from '../input/option.js';
import { defineDriver, pick, type Range, type Tensors } from './driver.js';
import {
  axisOption,
  directionOption,
  inPlaceOption,
  isBackward,
  itemOf,
  listOption,
  stridesOption,
  tagOption,
  tagsOption,
  tensor,
  typeOption,
  typesOption,
} from './tensor-options.js';

/** Some floats lie past each end of the 8-bit integers, so that they saturate. */
const FLOAT_RANGE: Range = [-300, 300];

/** A conversion gets every value of an integer type, also those that f32 would round. */
function conversionRange(from: DataType, to: DataType): Range {
  const { isInteger, min, max } = formatOf(from);
  if (isInteger && from !== 's64' && (from !== 's32' || formatOf(to).max >= max)) return [min, max];
  const reach = Math.min(FLOAT_RANGE[1], 2 * formatOf(to).max);
  return [-reach, reach];
}

/** `src0`, `src1` and so on, as a list. */
function asSources<Value>(tensors: Tensors<Value>): object {
  const count = Object.keys(tensors).filter((name) => /^src\d+$/.test(name)).length;
  return { sources: Array.from({ length: count }, (_, index) => tensors[`src${index}`]), dst: tensors.dst };
}

function numbered<Value>(sources: readonly Value[]): Tensors<Value> {
  return Object.fromEntries(sources.map((source, index) => [`src${index}`, source]));
}

export const reorderDriver = defineDriver({
  name: 'reorder',
  options: {
    sdt: typeOption,
    ddt: typeOption,
    stag: tagOption('abx'),
    dtag: tagOption('abx'),
    strides: stridesOption('SRC:DST'),
    oflag: lackingOption('', 'none'),
    'runtime-dim-mask': { default: '0', parse: parseMask },
    'cross-engine': choiceOption(['none', 'cpu2gpu', 'gpu2cpu']),
  },
  csvFields: '%sdt%,%ddt%,%stag%,%dtag%',
  parseDescriptor: (text) => parseDims(text),

  define(descriptor, { sdt, ddt, stag, dtag, strides, 'runtime-dim-mask': mask, 'cross-engine': crossing }) {
    const [shape] = descriptor.shapes;
    return {
      ...nameDims(descriptor),
      operation: 'reorder',
      tensors: { src: tensor(shape, sdt, stag, strides[0]), dst: tensor(shape, ddt, dtag, strides[1]) },
      parameters: mask === 0 ? {} : { runtimeAxes: { src: maskedAxes(shape, mask) } },
      crossing,
      reference: ({ src }) => exactly(src),
      ranges: { src: conversionRange(sdt, ddt) },
    };
  },
});

export const concatDriver = defineDriver({
  name: 'concat',
  options: { sdt: typeOption, ddt: typeOption, stag: tagsOption('abx'), dtag: tagOption('undef'), axis: axisOption },
  csvFields: '%sdt%,%ddt%,%stag%,%dtag%,%axis%',
  parseDescriptor: (text) => parseDims(text, 'a shape for each source', 1, Infinity),

  define(descriptor, { sdt, ddt, stag, dtag, axis }) {
    const { shapes } = descriptor;
    const shape = shapes[0].map((size, at) => (at === axis ? shapes.reduce((sum, part) => sum + part[axis], 0) : size));
    const sources = shapes.map((part, index) => tensor(part, sdt, itemOf(stag, index)));
    return {
      ...nameDims(descriptor),
      operation: 'concat',
      tensors: { ...numbered(sources), dst: tensor(shape, ddt, dtag) },
      parameters: { axis },
      arrange: asSources,
      ranges: numbered(shapes.map(() => conversionRange(sdt, ddt))),
    };
  },
});

export const sumDriver = defineDriver({
  name: 'sum',
  options: {
    sdt: { ...typesOption(), default: 'f32:f32' },
    ddt: typeOption,
    stag: tagsOption('abx'),
    dtag: tagOption('undef'),
    scales: listOption('1', (text) => parseReal('scale', text)),
    inplace: inPlaceOption,
  },
  csvFields: '%sdt%,%ddt%,%stag%,%dtag%',
  parseDescriptor: (text) => parseDims(text),

  define(descriptor, { sdt, ddt, stag, dtag, scales, inplace }) {
    const [shape] = descriptor.shapes;
    const sources = sdt.map((dtype, index) => tensor(shape, dtype, itemOf(stag, index)));
    return {
      ...nameDims(descriptor),
      operation: 'sum',
      tensors: { ...numbered(sources), dst: tensor(shape, ddt, dtag) },
      parameters: { factors: sources.map((_, index) => itemOf(scales, index)) },
      arrange: asSources,
      inPlace: inplace && 'src0',
    };
  },
});

export const shuffleDriver = defineDriver({
  name: 'shuffle',
  options: {
    dir: directionOption(),
    dt: typeOption,
    tag: tagOption('abx'),
    strides: stridesOption('SRC:DST'),
    group: integerOption(1, 1),
    axis: axisOption,
  },
  csvFields: '%dir%,%dt%,%tag%,%group%,%axis%',
  parseDescriptor: (text) => parseDims(text),

  define(descriptor, { dir, dt, tag, strides, group: groupSize, axis }) {
    const [src, dst] = [0, 1].map((index) => tensor(descriptor.shapes[0], dt, tag, strides[index]));
    return {
      ...nameDims(descriptor),
      operation: isBackward(dir) ? 'shuffleBackward' : 'shuffle',
      tensors: isBackward(dir) ? pick({ src, dst }, 'diffDst', 'diffSrc') : { src, dst },
      parameters: { axis, groupSize },
      ranges: { src: conversionRange(dt, dt) },
    };
  },
});
