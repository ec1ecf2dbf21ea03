// The --conv driver.
import { InvalidArgumentError } from '@tsdnn/core';
import { describeConvolution } from '@tsdnn/primitives';
import { convolution } from '@tsdnn/reference';
import { parseKeyed } from '../input/descriptors.js';
import { choiceOption, integerOption, unlisted } from '../input/option.js';
import { ATTRIBUTE_OPTIONS } from './attributes.js';
import type { Driver, Problem } from './driver.js';
import { bindPostOps } from './post-ops.js';
import { WEIGHTED_OPTIONS, weightedTensors } from './tensor-options.js';
import {
  countTaps,
  formatWindowKey,
  parseWindow,
  requireKey,
  WINDOW_KEYS,
  type WindowAxis,
  windowParameters,
} from './window.js';

const DEFAULT_BATCH = 2;

const OPTIONS = {
  dir: choiceOption(['FWD_B', 'FWD_D', 'FWD_I'], ['BWD_D', 'BWD_W', 'BWD_WB', 'BWD_DW']),
  ...WEIGHTED_OPTIONS,
  alg: choiceOption(['direct', 'auto', 'convolution_direct', 'convolution_auto'], ['wino', 'convolution_wino']),
  ...ATTRIBUTE_OPTIONS,
  mb: unlisted(integerOption(0)),
};

interface Geometry {
  readonly name: string;
  readonly batch: number;
  /** Even a written `g1` gives the weights a group axis. */
  readonly groups?: number;
  /** Totals over the groups. */
  readonly inputChannels: number;
  readonly outputChannels: number;
  readonly axes: readonly WindowAxis[];
}

export const convolutionDriver: Driver<typeof OPTIONS, Geometry> = {
  name: 'conv',
  options: OPTIONS,
  csvFields: '%dir%,%sdt%,%bia_dt%,%stag%,%wtag%,%dtag%,%alg%',

  parseDescriptor(text): Geometry {
    const descriptor = parseKeyed(text, ['g', 'mb', 'ic', 'oc', ...WINDOW_KEYS]);
    const { values, name } = descriptor;
    const groups = requireKey(values, 'g', 1);
    const [inputChannels, outputChannels] = ['ic', 'oc'].map((key) => {
      const channels = requireKey(values, key);
      if (channels % groups === 0) return channels;
      throw new InvalidArgumentError(key, `expected a multiple of the ${groups} groups, got ${channels}`);
    });
    const axes = parseWindow(descriptor);
    return { name, batch: values.mb ?? DEFAULT_BATCH, groups: values.g, inputChannels, outputChannels, axes };
  },

  define(geometry, values): Problem {
    const { name, groups, inputChannels, outputChannels, axes } = geometry;
    const batch = values.mb || geometry.batch;
    const filters = groups
      ? [groups, outputChannels / groups, inputChannels / groups]
      : [outputChannels, inputChannels];
    const shapes = {
      src: [batch, inputChannels, ...axes.map(({ i }) => i)],
      weights: [...filters, ...axes.map(({ k }) => k)],
      dst: [batch, outputChannels, ...axes.map(({ o }) => o)],
      bias: values.dir === 'FWD_B' || values['bia-dt'] !== 'undef' ? [outputChannels] : undefined,
    };
    const tensors = weightedTensors(shapes, values);
    const parameters = windowParameters(axes);
    const postOps = bindPostOps(values['attr-post-ops'], shapes.dst, 1);
    return {
      descriptor: formatDescriptor({ ...geometry, batch }),
      name,
      // Counted on demand, since it takes a step for each kernel position.
      get operations(): number {
        return [...filters, ...axes.map(countTaps)].reduce((count, factor) => count * factor, 2 * batch);
      },
      tensors,
      parameters,
      postOps,
      describe: (engine) => describeConvolution(engine, { ...tensors, ...parameters, postOps }),
      reference: ({ src, weights, bias }) => convolution({ src, weights, bias, ...parameters }),
    };
  },
};

function formatDescriptor({ name, batch, groups, inputChannels, outputChannels, axes }: Geometry): string {
  return [
    groups ? `g${groups}` : '',
    batch === DEFAULT_BATCH ? '' : `mb${batch}`,
    `ic${inputChannels}${formatWindowKey(axes, 'i')}`,
    `oc${outputChannels}${formatWindowKey(axes, 'o')}`,
    formatWindowKey(axes, 'k'),
    formatWindowKey(axes, 's', 1),
    formatWindowKey(axes, 'p'),
    formatWindowKey(axes, 'd', 0),
    name && `n${name}`,
  ].join('');
}
