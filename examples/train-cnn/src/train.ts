// The network and its training loop. Each step takes new pictures, so its loss is one on data not seen before.
import type { Engine } from 'tsdnn';
import { batchNormRelu, convolution, innerProduct, logSoftmax, maxPooling } from './layers.js';
import { CLASSES, createRandom, drawBatch, SIDE } from './shapes.js';
import { Tape } from './tape.js';

const BATCH = 32;
const LEARNING_RATE = 0.1;
const SEED = 20_240_229;

export interface Progress {
  /** The mean cross-entropy. */
  readonly loss: number;
  /** The share of the pictures whose shape got the highest score. */
  readonly accuracy: number;
}

export async function* train(engine: Engine, steps: number): AsyncGenerator<Progress> {
  const random = createRandom(SEED);
  using tape = new Tape(engine, LEARNING_RATE);
  const pictures = tape.variable({ shape: [BATCH, 1, SIDE, SIDE], tag: 'nhwc' });
  let features = batchNormRelu(tape, convolution(tape, pictures, 16, random));
  features = maxPooling(tape, features, 2);
  features = batchNormRelu(tape, convolution(tape, features, 32, random));
  features = maxPooling(tape, features, SIDE / 2);
  const scores = logSoftmax(tape, innerProduct(tape, features, CLASSES, random));
  const runStep = await tape.compile();

  for (let step = 0; step < steps; step++) {
    const { pixels, labels } = drawBatch(BATCH, random);
    // The loss is minus the mean of the true classes' log-probabilities, so its gradient is known beforehand.
    const gradient = new Float32Array(BATCH * CLASSES);
    for (const [picture, label] of labels.entries()) gradient[picture * CLASSES + label] = -1 / BATCH;
    pictures.value.write(pixels);
    scores.gradient.write(gradient);
    runStep();
    yield judge((await scores.value.read()) as Float32Array, labels);
  }
}

function judge(scores: Float32Array, labels: readonly number[]): Progress {
  let [loss, accuracy] = [0, 0];
  for (const [picture, label] of labels.entries()) {
    const row = scores.subarray(picture * CLASSES, (picture + 1) * CLASSES);
    loss -= row[label] / labels.length;
    if (row[label] === Math.max(...row)) accuracy += 1 / labels.length;
  }
  return { loss, accuracy };
}
