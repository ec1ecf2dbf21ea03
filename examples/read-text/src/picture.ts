// Turns a PNG of one line of text into the model's input.
import { readFile } from 'node:fs/promises';
import { PNG } from 'pngjs';
import { type HostTensor, InvalidArgumentError } from 'tsdnn';

/** The model was trained on lines of this height, padded with zeros to at least this width. */
const HEIGHT = 48;
const MIN_WIDTH = 320;

/** Several hundred characters. The model's attention grows with the square of the width. */
const MAX_WIDTH = 8192;

/** Where blue, green and red, the model's order of channels, lie in an RGBA pixel. */
const CHANNELS = [2, 1, 0];
const ALPHA = 3;
const PIXEL_BYTES = 4;

/** A position in the picture, and its share in one resized pixel. */
type Tap = readonly [position: number, weight: number];

/** The picture at the model's height, with its aspect kept and its values in [-1, 1]. */
export async function loadPicture(path: string): Promise<HostTensor<Float32Array>> {
  const picture = await readPng(path);
  const scaledWidth = Math.ceil((picture.width * HEIGHT) / picture.height);
  if (scaledWidth > MAX_WIDTH) {
    throw new InvalidArgumentError(
      path,
      `is ${scaledWidth} wide at a height of ${HEIGHT}; expected at most ${MAX_WIDTH}`,
    );
  }
  const width = Math.max(scaledWidth, MIN_WIDTH);
  const data = new Float32Array(CHANNELS.length * HEIGHT * width);
  const columns = resamplingTaps(picture.width, scaledWidth);
  for (const [y, rowTaps] of resamplingTaps(picture.height, HEIGHT).entries()) {
    for (const [x, columnTaps] of columns.entries()) {
      for (const [plane, channel] of CHANNELS.entries()) {
        data[(plane * HEIGHT + y) * width + x] = 2 * brightness(picture, channel, rowTaps, columnTaps) - 1;
      }
    }
  }
  return { shape: [1, CHANNELS.length, HEIGHT, width], data };
}

async function readPng(path: string): Promise<PNG> {
  try {
    return PNG.sync.read(await readFile(path));
  } catch (cause) {
    throw new InvalidArgumentError(path, `cannot read it as a PNG picture (${(cause as Error).message})`, { cause });
  }
}

/** A triangle filter. It widens when it shrinks a picture, so that thin strokes are not skipped. */
function resamplingTaps(from: number, to: number): Tap[][] {
  const step = from / to;
  const radius = Math.max(step, 1);
  return Array.from({ length: to }, (_, index) => {
    const center = (index + 0.5) * step - 0.5;
    const taps: Tap[] = [];
    for (let at = Math.max(0, Math.ceil(center - radius)); at < Math.min(from, center + radius); at++) {
      taps.push([at, 1 - Math.abs(at - center) / radius]);
    }
    const total = taps.reduce((sum, [, weight]) => sum + weight, 0);
    return taps.map(([at, weight]): Tap => [at, weight / total]);
  });
}

/** From 0 to 1, with white paper behind whatever is transparent. */
function brightness({ data, width }: PNG, channel: number, rows: readonly Tap[], columns: readonly Tap[]): number {
  let ink = 0;
  for (const [y, rowWeight] of rows) {
    for (const [x, columnWeight] of columns) {
      const pixel = (y * width + x) * PIXEL_BYTES;
      ink += rowWeight * columnWeight * (1 - data[pixel + channel] / 255) * (data[pixel + ALPHA] / 255);
    }
  }
  return 1 - ink;
}
