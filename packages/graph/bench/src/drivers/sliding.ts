// The --pool, --lrn and --resampling drivers, whose outputs each depend on a neighbourhood.
import { InvalidArgumentError } from '@tsdnn/core';
import { pooling, poolingAlgorithms, poolingWorkspace } from '@tsdnn/reference';
import { parseKeyed } from '../input/descriptors.js';
import { prefixed, spellingOption } from '../input/option.js';
import { defineDriver, type Pass, pick } from './driver.js';
import {
  formatAxes,
  nameImage,
  parseAxes,
  parseImage,
  parseSpatialSizes,
  requireKey,
  spatialKeys,
  withBatch,
} from './spatial.js';
import {
  batchOption,
  directionOption,
  isBackward,
  itemOf,
  stridesOption,
  tagOption,
  tensor,
  typeOption,
  typesOption,
} from './tensor-options.js';
import { formatWindow, parseWindow, WINDOW_KEYS, windowParameters } from './window.js';

export const poolingDriver = defineDriver({
  name: 'pool',
  options: {
    dir: directionOption(),
    dt: typesOption('SRC:DST'),
    tag: tagOption('abx'),
    alg: spellingOption({
      ...prefixed('pooling_', poolingAlgorithms),
      avg_np: 'avg_exclude_padding',
      avg_p: 'avg_include_padding',
    }),
    mb: batchOption,
  },
  csvFields: '%dir%,%dt%,%tag%,%alg%',

  parseDescriptor(text) {
    const descriptor = parseKeyed(text, ['mb', 'ic', ...WINDOW_KEYS]);
    return { ...parseImage(descriptor), axes: parseWindow(descriptor) };
  },

  define(given, { dir, dt, tag, alg: algorithm, mb }) {
    const geometry = withBatch(given, mb);
    const { batch, channels, axes } = geometry;
    const tensors = {
      src: tensor([batch, channels, ...axes.map(({ i }) => i)], dt[0], tag),
      dst: tensor([batch, channels, ...axes.map(({ o }) => o)], itemOf(dt, 1), 'any'),
    };
    const parameters = { algorithm, kernel: axes.map(({ k }) => k), ...windowParameters(axes) };
    const forward: Pass = {
      operation: 'pooling',
      tensors,
      parameters: { ...parameters, training: dir !== 'FWD_I' },
      reference: ({ src }) => ({
        dst: pooling({ src, ...parameters }),
        workspace: poolingWorkspace({ src, ...parameters }),
      }),
    };
    const names = nameImage(geometry, formatWindow(axes));
    if (!isBackward(dir)) return { ...names, ...forward };
    const gradients = pick({ ...tensors, dst: { ...tensors.dst, tag } }, 'diffSrc', 'diffDst');
    return { ...names, operation: 'poolingBackward', tensors: gradients, parameters, forward };
  },
});

/** benchdnn's, under the descriptor's keys. */
const LRN_DEFAULTS = { ls: 5, alpha: 1 / 8192, beta: 0.75, k: 1 };

/** With the usual alpha, smaller values would hardly be normalised at all. */
const LRN_RANGE = [-64, 64] as const;

export const lrnDriver = defineDriver({
  name: 'lrn',
  options: {
    dir: directionOption(),
    dt: typeOption,
    tag: tagOption('abx'),
    strides: stridesOption('SRC:DST'),
    alg: spellingOption({
      across: 'across_channels',
      within: 'within_channel',
      ...prefixed('lrn_', ['across_channels', 'within_channel']),
    }),
    mb: batchOption,
  },
  csvFields: '%dir%,%dt%,%tag%,%alg%',

  parseDescriptor(text) {
    const descriptor = parseKeyed(text, ['mb', 'ic', 'ls', ...spatialKeys('i')], ['alpha', 'beta', 'k']);
    const { ls, alpha, beta, k } = { ...LRN_DEFAULTS, ...descriptor.values };
    return { ...parseImage(descriptor), sizes: parseSpatialSizes(descriptor), numbers: { ls, alpha, beta, k } };
  },

  define(given, { dir, dt, tag, strides, alg: algorithm, mb }) {
    const geometry = withBatch(given, mb);
    const { batch, channels, sizes, numbers } = geometry;
    const [src, dst] = [0, 1].map((index) => tensor([batch, channels, ...sizes], dt, tag, strides[index]));
    const unusual = Object.entries(numbers).filter(([key, value]) => value !== Reflect.get(LRN_DEFAULTS, key));
    const { ls: localSize, ...factors } = numbers;
    return {
      ...nameImage(geometry, formatAxes('i', sizes) + unusual.flat().join('')),
      operation: isBackward(dir) ? 'lrnBackward' : 'lrn',
      tensors: isBackward(dir) ? pick({ src, dst }, 'src', 'diffDst', 'diffSrc') : { src, dst },
      parameters: { algorithm, localSize, ...factors },
      ranges: { src: LRN_RANGE },
    };
  },
});

export const resamplingDriver = defineDriver({
  name: 'resampling',
  options: {
    dir: directionOption(),
    sdt: typeOption,
    ddt: typeOption,
    tag: tagOption('abx'),
    alg: spellingOption(prefixed('resampling_', ['nearest', 'linear'])),
    mb: batchOption,
  },
  csvFields: '%dir%,%sdt%,%ddt%,%tag%,%alg%',

  parseDescriptor(text) {
    const descriptor = parseKeyed(text, ['mb', 'ic', ...spatialKeys('io')]);
    const { values } = descriptor;
    const axes = parseAxes((letter) => {
      const keys = [`i${letter}`, `o${letter}`];
      return keys.some((key) => values[key]) ? keys.map((key) => requireKey(values, key)) : undefined;
    });
    if (axes.length > 0) return { ...parseImage(descriptor), axes };
    throw new InvalidArgumentError('descriptor', 'expected an input and an output size, such as ih28oh56');
  },

  define(given, { dir, sdt, ddt, tag, alg: algorithm, mb }) {
    const geometry = withBatch(given, mb);
    const { batch, channels, axes } = geometry;
    const [inputs, outputs] = [0, 1].map((side) => axes.map((sizes) => sizes[side]));
    const tensors = {
      src: tensor([batch, channels, ...inputs], sdt, tag),
      dst: tensor([batch, channels, ...outputs], ddt, tag),
    };
    const alike = new Set(axes.map(String)).size === 1;
    return {
      ...nameImage(geometry, formatAxes('i', inputs, alike) + formatAxes('o', outputs, alike)),
      operation: isBackward(dir) ? 'resamplingBackward' : 'resampling',
      tensors: isBackward(dir) ? pick(tensors, 'diffSrc', 'diffDst') : tensors,
      parameters: { algorithm },
    };
  },
});
