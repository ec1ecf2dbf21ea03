// The --conv, --deconv and --ip drivers.
import { elementCount, InvalidArgumentError } from '@tsdnn/core';
import { parseKeyed } from '../input/descriptors.js';
import { prefixed, spellingOption } from '../input/option.js';
import { type Driver, defineDriver } from './driver.js';
import { formatAxes, nameImage, parseImage, parseSpatialSizes, requireKey, spatialKeys, withBatch } from './spatial.js';
import { batchOption, directionOption } from './tensor-options.js';
import { WEIGHTED_FIELDS, WEIGHTED_OPTIONS, weightedPass, weightedTensors } from './weighted.js';
import { countTaps, formatWindow, parseWindow, transposed, WINDOW_KEYS, windowParameters } from './window.js';

/** Winograd's transforms add and subtract terms that are this much larger than a direct sum's. */
const WINOGRAD_TOLERANCE = 32;

const OPTIONS = { dir: directionOption('FWD_B'), ...WEIGHTED_OPTIONS };

function windowDriver(name: string, operation: 'convolution' | 'deconvolution'): Driver {
  const isTransposed = operation === 'deconvolution';
  const alg = spellingOption<string>({
    ...prefixed(`${operation}_`, ['direct', 'auto', 'winograd']),
    wino: 'winograd',
  });
  return defineDriver({
    name,
    options: { ...OPTIONS, alg, mb: batchOption },
    csvFields: `%dir%,${WEIGHTED_FIELDS},%alg%`,

    parseDescriptor(text) {
      const descriptor = parseKeyed(text, ['g', 'mb', 'ic', 'oc', ...WINDOW_KEYS]);
      const { values } = descriptor;
      const count = requireKey(values, 'g', 1);
      for (const key of ['ic', 'oc']) {
        if (requireKey(values, key) % count === 0) continue;
        throw new InvalidArgumentError(key, `expected a multiple of the ${count} groups, got ${values[key]}`);
      }
      const axes = parseWindow(descriptor, isTransposed);
      // Even a written `g1` gives the weights a group axis.
      return { ...parseImage(descriptor), groups: values.g, outputs: requireKey(values, 'oc'), axes };
    },

    define(given, values) {
      const geometry = withBatch(given, values.mb);
      const { batch, groups, channels, outputs, axes } = geometry;
      const filters = groups ? [groups, outputs / groups, channels / groups] : [outputs, channels];
      const shapes = {
        src: [batch, channels, ...axes.map(({ i }) => i)],
        weights: [...filters, ...axes.map(({ k }) => k)],
        dst: [batch, outputs, ...axes.map(({ o }) => o)],
        bias: [outputs],
      };
      const slidingAxes = isTransposed ? axes.map(transposed) : axes;
      return {
        ...nameImage(geometry, formatWindow(axes, `oc${outputs}`), groups),
        ...weightedPass(operation, weightedTensors(shapes, values), values.dir),
        parameters: { algorithm: values.alg, ...windowParameters(slidingAxes) },
        toleranceFactor: values.alg === 'direct' ? undefined : WINOGRAD_TOLERANCE,
        operations: 2 * elementCount([batch, ...filters, ...slidingAxes.map(countTaps)]),
        channelMasks: { weights: groups ? { per_oc: 3, per_ocic: 7 } : { per_oc: 1 } },
      };
    },
  });
}

export const convolutionDriver = windowDriver('conv', 'convolution');

export const deconvolutionDriver = windowDriver('deconv', 'deconvolution');

export const innerProductDriver = defineDriver({
  name: 'ip',
  options: { ...OPTIONS, mb: batchOption },
  csvFields: `%dir%,${WEIGHTED_FIELDS}`,

  parseDescriptor(text) {
    const descriptor = parseKeyed(text, ['mb', 'ic', 'oc', ...spatialKeys('i')]);
    const outputs = requireKey(descriptor.values, 'oc');
    return { ...parseImage(descriptor), outputs, sizes: parseSpatialSizes(descriptor) };
  },

  define(given, values) {
    const geometry = withBatch(given, values.mb);
    const { batch, channels, outputs, sizes } = geometry;
    const weights = [outputs, channels, ...sizes];
    const shapes = { src: weights.with(0, batch), weights, dst: [batch, outputs], bias: [outputs] };
    return {
      ...nameImage(geometry, `${formatAxes('i', sizes)}oc${outputs}`),
      ...weightedPass('innerProduct', weightedTensors(shapes, values), values.dir),
      operations: 2 * batch * elementCount(weights),
      channelMasks: { weights: { per_oc: 1 } },
    };
  },
});
