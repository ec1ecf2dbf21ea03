// The data: small, noisy pictures of shapes. A seed makes every run, on every engine, see the same ones.
export const SIDE = 12;

/** How far a shape reaches from its middle. */
const RADIUS = 2;
/** The most that noise adds to a pixel or takes from it. A shape adds 1. */
const NOISE = 0.5;

/** Whether a point lies on the shape, by its distances from the shape's middle. */
const SHAPES: readonly ((x: number, y: number) => boolean)[] = [
  (x, y) => x === 0 || y === 0, // A plus
  (x, y) => Math.abs(x) === Math.abs(y), // A cross
  (x, y) => Math.max(Math.abs(x), Math.abs(y)) === RADIUS, // A square
  (x, y) => Math.abs(x) + Math.abs(y) === RADIUS, // A diamond
];

export const CLASSES = SHAPES.length;

export interface Batch {
  /** [count, SIDE, SIDE]. */
  readonly pixels: Float32Array;
  readonly labels: readonly number[];
}

/** Uniform in [-1, 1), by Park and Miller's generator. */
export function createRandom(seed: number): () => number {
  const modulus = 2 ** 31 - 1;
  let state = seed;
  return () => {
    state = (state * 48271) % modulus;
    return (2 * state) / modulus - 1;
  };
}

export function drawBatch(count: number, random: () => number): Batch {
  const below = (limit: number): number => Math.floor(((random() + 1) / 2) * limit);
  const pixels = Float32Array.from({ length: count * SIDE * SIDE }, () => NOISE * random());
  const labels = Array.from({ length: count }, () => below(CLASSES));
  for (const [picture, label] of labels.entries()) {
    const [column, row] = [0, 1].map(() => RADIUS + below(SIDE - 2 * RADIUS));
    for (let y = -RADIUS; y <= RADIUS; y++) {
      for (let x = -RADIUS; x <= RADIUS; x++) {
        if (SHAPES[label](x, y)) pixels[(picture * SIDE + row + y) * SIDE + column + x] += 1;
      }
    }
  }
  return { pixels, labels };
}
