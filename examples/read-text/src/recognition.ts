// Reads a line of text with PaddleOCR's trained recognition model. It runs in browsers too.
import { type HostTensor, InvalidArgumentError, type Model } from 'tsdnn';
import { type Pixels, resample } from './resample.js';

/** The model was trained on lines of this height, padded with zeros to at least this width. */
const HEIGHT = 48;
const MIN_WIDTH = 320;

/** Several hundred characters. The model's attention grows with the square of the width. */
const MAX_WIDTH = 8192;

export interface Reader {
  /** It belongs to the engine, and is disposed with it. */
  readonly model: Model;
  /** The text of each of the model's classes. */
  readonly alphabet: readonly string[];
}

/** `dictionary` has a character on each line. */
export function createReader(model: Model, dictionary: string): Reader {
  // The first class is the blank between characters, and the last is the space.
  return { model, alphabet: ['', ...dictionary.trimEnd().split(/\r?\n/), ' '] };
}

/** The picture at the model's height, with its aspect kept and its values in [-1, 1]. Errors call it `name`. */
export function lineTensor(name: string, picture: Pixels): HostTensor<Float32Array> {
  const usedWidth = Math.ceil((picture.width * HEIGHT) / picture.height);
  if (usedWidth > MAX_WIDTH) {
    throw new InvalidArgumentError(
      name,
      `is ${usedWidth} wide at a height of ${HEIGHT}; expected at most ${MAX_WIDTH}`,
    );
  }
  const width = Math.max(usedWidth, MIN_WIDTH);
  return resample(picture, { width, height: HEIGHT, usedWidth, normalise: (brightness) => 2 * brightness - 1 });
}

export async function readLine({ model, alphabet }: Reader, picture: HostTensor): Promise<string> {
  const [scores] = Object.values(await model.run({ x: picture }));
  return decode(scores.data as Float32Array, alphabet);
}

/** Greedy CTC: takes the likeliest class at each step from left to right, and counts a run of one class once. */
export function decode(scores: Float32Array, alphabet: readonly string[]): string {
  let text = '';
  let previous = 0;
  for (let start = 0; start < scores.length; start += alphabet.length) {
    let best = 0;
    for (let index = 1; index < alphabet.length; index++) {
      if (scores[start + index] > scores[start + best]) best = index;
    }
    if (best !== previous) text += alphabet[best];
    previous = best;
  }
  return text.trim();
}
