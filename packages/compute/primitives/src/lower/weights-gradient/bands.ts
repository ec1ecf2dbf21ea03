// The gradient of a first layer's weights on a CPU, which does little with each of many pixels. So a pipeline takes a
// band of rows through the padded copy, the products and the bias while it is in the cache. A reduction joins the bands.
import { reduce } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { denseByteLength, slice, type View, withUnitAxes } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { bandRows } from '../blocks.js';
import { FEW_CHANNELS, tapMajorOrder } from '../convolution.js';
import { lowerReduce, read } from '../elementwise.js';
import { paddedShape } from '../padded-source.js';
import type { Window } from '../window.js';
import { lowerBiasGradient } from './bias.js';
import { addWeightSums } from './sums.js';

/** Of the level 2 cache, for a band of either factor. */
const BAND_SHARE = 1 / 8;

/** Weights for each output channel. With more, the products take long enough to hide the passes through memory. */
const MOST_TERMS = 64;

/** A band's sums are stored and joined, which must be little beside its pixels. */
const FEWEST_PIXELS_PER_TERM = 8;

/** The rows of `diffDst` in a band, if bands pay. `shape` is [G, O/G, I/G, ...kernel]. */
export function chooseBandRows(
  { engine: { capabilities }, float }: ProgramBuilder,
  src: View,
  diffDst: View,
  window: Window,
  shape: readonly Extent[],
): number | undefined {
  if (capabilities.schedule !== 'vector' || float !== 'f32' || !extent.areConcrete([...src.shape, ...diffDst.shape]))
    return undefined;
  const [groups, , inputs] = shape.map(extent.concrete);
  const terms = extent.concrete(extent.product(shape.slice(2)));
  if (groups > 1 || inputs > FEW_CHANNELS || terms > MOST_TERMS || diffDst.strides[1] !== 1) return undefined;

  const bytesOf = (sizes: readonly Extent[]): number => extent.concrete(denseByteLength('f32', sizes));
  const [batch, channels, height, ...rest] = diffDst.shape.map(extent.concrete);
  const room = Math.min(capabilities.level2Bytes, capabilities.localMemoryBytes) * BAND_SHARE;
  const rows = bandRows(batch, height, room / bytesOf([channels, ...rest]), capabilities.computeUnits);
  const copy = paddedShape(slice(src, 0, 0, 1), window, [rows, ...rest]);
  const fits = copy !== undefined && Math.max(bytesOf(copy), bytesOf([channels, rows, ...rest])) <= room;
  const pays = rows * extent.concrete(extent.product(rest)) >= FEWEST_PIXELS_PER_TERM * terms;
  return fits && pays && bytesOf(diffDst.shape) > room ? rows : undefined;
}

export function addBandSums(
  program: ProgramBuilder,
  src: View,
  diffDst: View,
  window: Window,
  rows: number,
  diffWeights: View,
  diffBias: View | undefined,
): void {
  const blocks = [diffDst.shape[0], extent.floorDivide(diffDst.shape[2], rows)];
  const byBands = (shape: readonly Extent[], order: readonly number[]): View =>
    program.temporary('f32', [...blocks, ...shape], [0, 1, ...order.map((axis) => axis + blocks.length)]);
  const weights = byBands(diffWeights.shape, tapMajorOrder(diffWeights.shape));
  const bias = diffBias && byBands(diffBias.shape, [0]);

  program.addPipeline(blocks, ([image, band]) => {
    const own = (sums: View): View => {
      const { shape, strides, ...part } = slice(slice(sums, 0, image, 1), 1, band, 1);
      return { ...part, shape: shape.slice(blocks.length), strides: strides.slice(blocks.length) };
    };
    const firstRow = extent.multiply(band, rows);
    const gradient = slice(slice(diffDst, 0, image, 1), 2, firstRow, rows);
    const above = extent.subtract(window.padding[0], extent.multiply(firstRow, window.strides[0]));
    addWeightSums(
      program,
      slice(src, 0, image, 1),
      gradient,
      { ...window, padding: window.padding.with(0, above) },
      own(weights),
    );
    if (bias) lowerBiasGradient(program, gradient, own(bias));
  });

  const join = (sums: View, target: View): void =>
    lowerReduce(
      program,
      sums.shape,
      [0, 1],
      withUnitAxes(target, blocks.length, 0),
      reduce('sum', read(sums, sums.shape)),
    );
  join(weights, diffWeights);
  if (bias && diffBias) join(bias, diffBias);
}
