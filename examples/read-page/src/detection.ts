// Finds lines of text with PaddleOCR's trained detection model, which scores each pixel for lying in a line's core.
import { type Pixels, resample } from '@tsdnn/example-read-text/resample';
import type { HostTensor, Model } from 'tsdnn';

export interface Box {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** The model takes sides that are multiples of this. The other numbers here are PaddleOCR's defaults. */
const SIDE_STEP = 32;
const LONGEST_SIDE = 960;
const MEANS = [0.485, 0.456, 0.406];
const DEVIATIONS = [0.229, 0.224, 0.225];
const PIXEL_THRESHOLD = 0.3;
const LINE_THRESHOLD = 0.6;
const THINNEST_CORE = 3;

/** A core is grown back into its line by this many times its area over its perimeter. */
const GROWTH = 1.5;

export function pageTensor(picture: Pixels): HostTensor {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map(
    (side) => Math.max(1, Math.round((side * scale) / SIDE_STEP)) * SIDE_STEP,
  );
  const normalise = (brightness: number, plane: number): number => (brightness - MEANS[plane]) / DEVIATIONS[plane];
  return resample(picture, { width, height, normalise });
}

/** `tensor` is the picture's `pageTensor`. The boxes are in whole pixels of the picture, in reading order. */
export async function findLines(model: Model, picture: Pixels, tensor: HostTensor): Promise<Box[]> {
  const [{ data }] = Object.values(await model.run({ x: tensor }));
  const [, , height, width] = tensor.shape;
  const boxes = findCores(data as Float32Array, width).map((core): Box => {
    const margin = (GROWTH * core.width * core.height) / (2 * (core.width + core.height));
    const place = (position: number, side: number, pictureSide: number): number =>
      Math.min(Math.max((position * pictureSide) / side, 0), pictureSide);
    const x = Math.floor(place(core.x - margin, width, picture.width));
    const y = Math.floor(place(core.y - margin, height, picture.height));
    const right = Math.ceil(place(core.x + core.width + margin, width, picture.width));
    const bottom = Math.ceil(place(core.y + core.height + margin, height, picture.height));
    return { x, y, width: right - x, height: bottom - y };
  });
  return inReadingOrder(boxes);
}

/** The bounds of each connected patch of high scores. */
export function findCores(scores: Float32Array, width: number): Box[] {
  const isOpen = Uint8Array.from(scores, (score) => Number(score > PIXEL_THRESHOLD));
  const cores: Box[] = [];
  for (let seed = isOpen.indexOf(1); seed >= 0; seed = isOpen.indexOf(1, seed)) {
    const patch = [seed];
    isOpen[seed] = 0;
    let [left, right, bottom, total] = [width, 0, 0, 0];
    for (const at of patch) {
      const x = at % width;
      [left, right, bottom] = [Math.min(left, x), Math.max(right, x), Math.max(bottom, (at - x) / width)];
      total += scores[at];
      for (const neighbour of [at - width, at + width, x > 0 ? at - 1 : at, x < width - 1 ? at + 1 : at]) {
        if (!isOpen[neighbour]) continue;
        isOpen[neighbour] = 0;
        patch.push(neighbour);
      }
    }
    const top = Math.floor(seed / width);
    const core = { x: left, y: top, width: right - left + 1, height: bottom - top + 1 };
    if (total / patch.length > LINE_THRESHOLD && Math.min(core.width, core.height) >= THINNEST_CORE) cores.push(core);
  }
  return cores;
}

/** A box joins the row above it if it starts before the middle of that row's first. */
export function inReadingOrder(boxes: readonly Box[]): Box[] {
  const rows: Box[][] = [];
  for (const box of boxes.toSorted((a, b) => a.y - b.y)) {
    const row = rows.at(-1);
    if (row && box.y < row[0].y + row[0].height / 2) row.push(box);
    else rows.push([box]);
  }
  return rows.flatMap((row) => row.sort((a, b) => a.x - b.x));
}
