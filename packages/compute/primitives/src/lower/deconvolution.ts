// Deconvolution, which is also the gradient of a convolution's source. Each of its phases is a dense convolution, so
// no product with an inserted zero is ever made.
import { constant, type Expression, load, RESULT } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { compose, identityIndices, linear } from '../problem/linear.js';
import { denseByteLength, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { type Convolution, FEW_CHANNELS, lowerConvolution, prepareWalks, type SpatialWalk } from './convolution.js';
import { axesOf, storeAt } from './elementwise.js';
import { LARGEST_PRODUCTS_RATIO, temporaryForProducts, withOwnEpilogue, withTapsAsOutputs } from './few-outputs.js';
import { forEachPhaseGroup, lowerCoverSums } from './phases.js';
import { isByte } from './weights.js';
import { pointwiseWindow, type Window, windowReach } from './window.js';

/** With fewer, the products of an input with all taps fill no vector either. */
const FEWEST_PRODUCTS = { vector: 4, 'work-group': 8 };

/** The size of each spatial axis of the result. A negative `paddingEnd` adds outputs that no input reaches. */
export function deconvolvedSizes(inputSizes: readonly Extent[], window: Window): Extent[] {
  return inputSizes.map((size, axis) => {
    const whole = extent.add(
      extent.multiply(size, window.strides[axis]),
      windowReach(window, axis) - window.strides[axis],
    );
    return extent.subtract(whole, extent.add(window.padding[axis], window.paddingEnd[axis]));
  });
}

/** The weights are [G, O/G, I/G, ...kernel] here too. */
export function lowerDeconvolution(program: ProgramBuilder, given: Convolution): void {
  const { src, weights, window, dst, value, attributes = {} } = given;
  // Quantised sums must stay whole.
  const isPlain =
    !isByte(src.dtype) && [attributes.src, attributes.weights].every((of) => !of?.scales && !of?.zeroPoints);
  if (isPlain && hasFewOutputs(program, src, weights)) {
    withOwnEpilogue(program, dst, value, (sums, stored) =>
      lowerByProducts(program, { src, weights, window, dst: sums, value: stored }),
    );
    return;
  }
  const addWalks = prepareWalks(program, given);
  forEachPhaseGroup(window, dst.shape.slice(2), (walks) => {
    if (walks.every(({ sizes: [, taps] }) => taps > 0)) addWalks(walks);
    else fillWithoutTaps(program, walks, dst, value);
  });
}

/** Whether the output channels are too few for the columns of a contraction, as in a picture, and the taps can help. */
function hasFewOutputs(program: ProgramBuilder, src: View, weights: View): boolean {
  const [groups, outputs, inputs, ...kernel] = weights.shape.map(extent.typical);
  const products = kernel.reduce((count, taps) => count * taps, outputs);
  const bytes = extent.typical(denseByteLength('f32', src.shape.with(1, products)));
  return (
    groups === 1 &&
    outputs <= FEW_CHANNELS &&
    products >= FEWEST_PRODUCTS[program.engine.capabilities.schedule] &&
    products <= LARGEST_PRODUCTS_RATIO * inputs &&
    bytes <= program.engine.capabilities.maxAllocationBytes / LARGEST_PRODUCTS_RATIO
  );
}

/** First the products of each input pixel with all taps, as a pointwise convolution, and then their sums. */
function lowerByProducts(program: ProgramBuilder, { src, weights, window, dst, value }: Convolution): void {
  const [, outputs, , ...kernel] = weights.shape;
  const matrix = withTapsAsOutputs(program, weights, kernel.length);
  const products = temporaryForProducts(program, src.shape.with(1, matrix.shape[1]));
  lowerConvolution(program, {
    src,
    weights: matrix,
    window: pointwiseWindow(kernel.length),
    dst: products,
    value: RESULT,
  });
  lowerCoverSums(program, window, src.shape.slice(2), dst, value, ({ channel, tap, at }) =>
    load(at(products, compose({ offset: 0, coefficients: [outputs, 1] }, [tap, channel], tap.coefficients.length))),
  );
}

function fillWithoutTaps(program: ProgramBuilder, walks: readonly SpatialWalk[], dst: View, value: Expression): void {
  const space = [...dst.shape.slice(0, 2), ...walks.flatMap(({ sizes: [outputs, , phases] }) => [outputs, phases])];
  const positions = walks.map(({ dst: [offset, output, , phase] }, axis) =>
    linear(space.length, { [2 + 2 * axis]: output, [3 + 2 * axis]: phase }, offset),
  );
  const indices = [...identityIndices(space.length).slice(0, 2), ...positions];
  program.add({ family: 'map', axes: axesOf(space), stores: [storeAt(dst, value, space, indices, constant(0))] });
}
