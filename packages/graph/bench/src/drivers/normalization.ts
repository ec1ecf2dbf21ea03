// The --bnorm, --gnorm and --lnorm drivers.
import { type DescriptorOptions, describeValue, InvalidArgumentError, type Shape } from '@tsdnn/core';
import { layerNormWithStatistics } from '@tsdnn/reference';
import { nameDims, parseDims, parseKeyed } from '../input/descriptors.js';
import { booleanOption, choiceOption, type Option, unlisted, type Values } from '../input/option.js';
import { type Definition, defineDriver, type Pass, pick } from './driver.js';
import {
  formatAxes,
  type Image,
  nameImage,
  parseImage,
  parseSpatialSizes,
  requireKey,
  spatialKeys,
  withBatch,
} from './spatial.js';
import {
  batchOption,
  type Direction,
  directionOption,
  inPlaceOption,
  isBackward,
  itemOf,
  stridesOption,
  tagOption,
  tagsOption,
  tensor,
  typeOption,
  typesOption,
} from './tensor-options.js';

const DEFAULT_EPSILON = 1 / 16;

/** The mean is not 0, so that it matters whether it is subtracted. */
const RANGES = { src: [-1, 3], variance: [0.25, 4] } as const;

/** Global statistics, sCale, sHift, Relu, Add and relu, and root Mean square. */
function flagsOption(letters: string): Option<string> {
  return {
    default: '',
    parse(text): string {
      if ([...text].every((letter) => letters.includes(letter))) return text;
      throw new InvalidArgumentError('value', `expected some of the letters ${letters}, got ${describeValue(text)}`);
    },
  };
}

interface Normalization {
  readonly operation: 'batchNorm' | 'groupNorm' | 'layerNorm';
  readonly src: DescriptorOptions;
  readonly dst: DescriptorOptions;
  /** Describes the mean and the variance. */
  readonly statistic: DescriptorOptions;
  /** Describes the scale and the shift. */
  readonly affine: DescriptorOptions;
  readonly parameters: { readonly epsilon: number; readonly groups?: number };
}

function definePasses(
  { operation, src, dst, statistic, affine, parameters: given }: Normalization,
  { dir, flags, inplace }: { dir: Direction; flags: string; inplace: boolean },
): Omit<Definition, 'descriptor' | 'name'> {
  const has = (letters: string): boolean => [...letters].some((letter) => flags.includes(letter));
  const all = {
    src,
    dst,
    src1: has('A') ? src : undefined,
    scale: has('C') ? affine : undefined,
    shift: has('H') ? affine : undefined,
    mean: has('M') ? undefined : statistic,
    variance: statistic,
  };
  const parameters = {
    ...given,
    globalStats: has('G'),
    ...(has('RA') && { relu: true }),
    ...(has('M') && { rms: true }),
  };
  const statistics = has('G') || dir !== 'FWD_I' ? ['mean', 'variance'] : [];
  const forward: Pass = {
    operation,
    tensors: pick(all, 'src', 'src1', 'scale', 'shift', ...statistics, 'dst'),
    parameters: { ...parameters, training: dir !== 'FWD_I' },
    ...(operation === 'layerNorm' && {
      reference: (inputs) => layerNormWithStatistics({ ...inputs, src: inputs.src, ...parameters }),
    }),
  };
  if (!isBackward(dir)) return { ...forward, ranges: RANGES, scalesResult: true, inPlace: inplace && 'src' };
  const gradients = ['diffDst', 'diffSrc', 'diffSrc1', ...(dir === 'BWD_D' ? [] : ['diffScale', 'diffShift'])];
  const tensors = pick(all, 'src', 'scale', ...statistics, ...gradients);
  return {
    operation: `${operation}Backward`,
    tensors,
    parameters,
    forward,
    ranges: RANGES,
    inPlace: inplace && 'diffDst',
  };
}

interface Geometry extends Image {
  readonly sizes: Shape;
  readonly epsilon: number;
  readonly groups?: number;
}

function parseGeometry(text: string, hasGroups: boolean): Geometry {
  const descriptor = parseKeyed(text, [...(hasGroups ? ['g'] : []), 'mb', 'ic', ...spatialKeys('i')], ['eps']);
  const { values } = descriptor;
  const [epsilon, groups] = [values.eps ?? DEFAULT_EPSILON, hasGroups ? requireKey(values, 'g') : undefined];
  return { ...parseImage(descriptor), sizes: parseSpatialSizes(descriptor), epsilon, groups };
}

function nameGeometry(geometry: Geometry): Pick<Definition, 'descriptor' | 'name'> {
  const { sizes, epsilon, groups } = geometry;
  return nameImage(geometry, formatAxes('i', sizes) + (epsilon === DEFAULT_EPSILON ? '' : `eps${epsilon}`), groups);
}

export const batchNormDriver = defineDriver({
  name: 'bnorm',
  options: {
    dir: directionOption(),
    dt: typeOption,
    tag: tagOption('abx'),
    strides: stridesOption('SRC:DST'),
    flags: flagsOption('GCHRA'),
    inplace: inPlaceOption,
    mb: batchOption,
    // These choose how benchdnn itself fills and checks.
    'check-alg': unlisted(choiceOption(['alg_auto', 'alg_0', 'alg_1', 'alg_2'])),
    'debug-check-ws': unlisted(booleanOption(false)),
  },
  csvFields: '%dir%,%dt%,%tag%,%flags%',
  parseDescriptor: (text) => parseGeometry(text, false),

  define(given, values) {
    const geometry = withBatch(given, values.mb);
    const { batch, channels, sizes, epsilon } = geometry;
    const [src, dst] = [0, 1].map((at) =>
      tensor([batch, channels, ...sizes], values.dt, values.tag, values.strides[at]),
    );
    const affine = tensor([channels], 'f32', 'a');
    const normalization = { src, dst, statistic: affine, affine, parameters: { epsilon } };
    return { ...nameGeometry(geometry), ...definePasses({ operation: 'batchNorm', ...normalization }, values) };
  },
});

const CONVERTING_OPTIONS = {
  dir: directionOption(),
  dt: typesOption('SRC:DST'),
  tag: tagsOption('abx:any', 'SRC:DST'),
};

/** A gradient that is `any` would have nothing to follow in oneDNN. */
function sourceAndDestination(
  shape: Shape,
  { dir, dt, tag }: Values<typeof CONVERTING_OPTIONS>,
): Pick<Normalization, 'src' | 'dst'> {
  const dstTag = isBackward(dir) && itemOf(tag, 1) === 'any' ? tag[0] : itemOf(tag, 1);
  return { src: tensor(shape, dt[0], tag[0]), dst: tensor(shape, itemOf(dt, 1), dstTag) };
}

export const groupNormDriver = defineDriver({
  name: 'gnorm',
  options: { ...CONVERTING_OPTIONS, flags: flagsOption('GCH'), inplace: inPlaceOption, mb: batchOption },
  csvFields: '%dir%,%dt%,%tag%,%flags%',
  parseDescriptor: (text) => parseGeometry(text, true),

  define(given, values) {
    const geometry = withBatch(given, values.mb);
    const { batch, channels, sizes, epsilon, groups = 1 } = geometry;
    const normalization: Normalization = {
      operation: 'groupNorm',
      ...sourceAndDestination([batch, channels, ...sizes], values),
      statistic: tensor([batch, groups], 'f32', 'ab'),
      affine: tensor([channels], 'f32', 'a'),
      parameters: { epsilon, groups },
    };
    return { ...nameGeometry(geometry), ...definePasses(normalization, values) };
  },
});

export const layerNormDriver = defineDriver({
  name: 'lnorm',
  options: {
    ...CONVERTING_OPTIONS,
    stat_tag: tagOption('any'),
    ss_dt: typeOption,
    flags: flagsOption('GCHM'),
    inplace: inPlaceOption,
  },
  csvFields: '%dir%,%dt%,%tag%,%stat_tag%,%flags%',
  parseDescriptor: (text) => parseDims(text),

  define(descriptor, values) {
    const [shape] = descriptor.shapes;
    const normalization: Normalization = {
      operation: 'layerNorm',
      ...sourceAndDestination(shape, values),
      statistic: tensor(shape.slice(0, -1), 'f32', values.stat_tag),
      affine: tensor(shape.slice(-1), values.ss_dt, 'a'),
      parameters: { epsilon: DEFAULT_EPSILON },
    };
    return { ...nameDims(descriptor), ...definePasses(normalization, values) };
  },
});
