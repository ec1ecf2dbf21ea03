// The discrete Fourier transform as matrix products. A signal is [..., samples, parts], with 1 part if it is real
// and 2 if it is complex.
import { constantNode, matmul, type Node, reshape, slice, transpose } from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import { add, mul, padded, reversed } from '../nodes.js';

/** Up to here one product with a table of at most 4 MB is quicker than two rounds of short ones. */
const MAX_DIRECT_LENGTH = 512;

/** The sign of the exponent: -1 forward, and 1 backward. */
type Direction = -1 | 1;

/** A table of complex numbers on the unit circle. Each lies `stepsAt` its position, out of `period`, around it. */
function rotations(shape: readonly number[], period: number, stepsAt: (position: number) => number): Node {
  const data = new Float32Array(2 * (extent.product(shape) as number));
  for (let at = 0; at < data.length; at += 2) {
    const angle = (2 * Math.PI * (stepsAt(at / 2) % period)) / period;
    [data[at], data[at + 1]] = [Math.cos(angle), Math.sin(angle)];
  }
  return constantNode('f32', [...shape, 2], data);
}

/** Of a signal and a complex one. */
function product(x: Node, y: Node): Node {
  const last = x.shape.length - 1;
  if (x.shape[last] === 1) return mul(x, y);
  const [real, imaginary] = [0, 1].map((part) => slice(y, y.shape.length - 1, part, 1));
  return add(mul(x, real), mul(mul(reversed(x, last), constantNode('f32', [2], Float32Array.of(-1, 1))), imaginary));
}

function byTable(x: Node, length: number, direction: Direction, bins: number): Node {
  const [samples, parts] = x.shape.slice(-2) as number[];
  const angles = Array.from({ length }, (_, step) => (direction * 2 * Math.PI * step) / length);
  const [cosines, sines] = [Math.cos, Math.sin].map((wave) => Float32Array.from(angles, (angle) => wave(angle)));
  const table = new Float32Array(samples * parts * bins * 2);
  for (let row = 0, at = 0; row < samples * parts; row++) {
    const [sample, isImaginary] = [Math.floor(row / parts), row % parts === 1];
    for (let bin = 0, step = 0; bin < bins; bin++, step = (step + sample) % length) {
      table[at++] = isImaginary ? -sines[step] : cosines[step];
      table[at++] = isImaginary ? cosines[step] : sines[step];
    }
  }
  const outer = x.shape.slice(0, -2);
  const rows = reshape(x, [extent.product(outer), samples * parts]);
  return reshape(matmul(rows, constantNode('f32', [samples * parts, bins * 2], table)), [...outer, bins, 2]);
}

/** Cooley and Tukey's method: transforms down the columns of a matrix of the samples, and then along its rows. */
function byFactors(x: Node, height: number, width: number, direction: Direction): Node {
  const [outer, length] = [x.shape.slice(0, -2), height * width];
  const swap = (matrices: Node): Node => transpose(matrices, [0, 2, 1, 3]);
  const whole = padded(x, outer.length, length, 0);
  const matrices = reshape(whole, [extent.product(outer), height, width, x.shape[outer.length + 1]]);
  const twiddles = rotations([width, height], length, (at) => direction * Math.floor(at / height) * (at % height));
  const columns = product(transform(swap(matrices), height, direction), twiddles);
  return reshape(swap(transform(swap(columns), width, direction)), [...outer, length, 2]);
}

/** Bluestein's method, for any length: a convolution with a chirp, by transforms whose length is a power of two. */
function byChirp(x: Node, length: number, direction: Direction): Node {
  const [axis, room] = [x.shape.length - 2, 2 ** Math.ceil(Math.log2(2 * length - 1))];
  const chirp = rotations([length], 2 * length, (at) => direction * at ** 2);
  const filter = rotations([room], 2 * length, (at) => -direction * Math.min(at, room - at) ** 2);
  const spectra = [product(padded(x, axis, length, 0), chirp), filter].map((signal) => transform(signal, room, -1));
  const convolved = transform(product(spectra[0], spectra[1]), room, 1);
  return mul(product(slice(convolved, axis, 0, length), chirp), 1 / room);
}

/** The first `bins` sums, unscaled, for a period of `length`. Samples that `x` lacks are zeros. Its last sizes are numbers. */
export function transform(x: Node, length: number, direction: Direction, bins = length): Node {
  if (length <= MAX_DIRECT_LENGTH) return byTable(x, length, direction, bins);
  let height = Math.floor(Math.sqrt(length));
  while (length % height !== 0) height--;
  const all = height > 1 ? byFactors(x, height, length / height, direction) : byChirp(x, length, direction);
  return slice(all, x.shape.length - 2, 0, bins);
}
