// Scales a picture into the planes that PaddleOCR's models take.

/** RGBA, row by row, as in a decoded PNG or an `ImageData`. */
export interface Pixels {
  readonly width: number;
  readonly height: number;
  readonly data: ArrayLike<number>;
}

export interface Planes {
  readonly width: number;
  readonly height: number;
  /** What the picture is scaled to. The rest of each row holds zeros. Default: `width`. */
  readonly usedWidth?: number;
  /** Takes a brightness from 0 to 1. */
  normalise(brightness: number, plane: number): number;
}

/** Where blue, green and red, the model's order of channels, lie in an RGBA pixel. */
const CHANNELS = [2, 1, 0];
const ALPHA = 3;
const PIXEL_BYTES = 4;

/** A position in the picture, and its share in one resized pixel. */
type Tap = readonly [position: number, weight: number];

export function resample(
  picture: Pixels,
  { width, height, usedWidth = width, normalise }: Planes,
): { readonly shape: number[]; readonly data: Float32Array } {
  const data = new Float32Array(CHANNELS.length * height * width);
  const columns = resamplingTaps(picture.width, usedWidth);
  for (const [y, rowTaps] of resamplingTaps(picture.height, height).entries()) {
    for (const [x, columnTaps] of columns.entries()) {
      for (const [plane, channel] of CHANNELS.entries()) {
        data[(plane * height + y) * width + x] = normalise(brightness(picture, channel, rowTaps, columnTaps), plane);
      }
    }
  }
  return { shape: [1, CHANNELS.length, height, width], data };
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
function brightness({ data, width }: Pixels, channel: number, rows: readonly Tap[], columns: readonly Tap[]): number {
  let ink = 0;
  for (const [y, rowWeight] of rows) {
    for (const [x, columnWeight] of columns) {
      const pixel = (y * width + x) * PIXEL_BYTES;
      ink += rowWeight * columnWeight * (1 - data[pixel + channel] / 255) * (data[pixel + ALPHA] / 255);
    }
  }
  return 1 - ink;
}
