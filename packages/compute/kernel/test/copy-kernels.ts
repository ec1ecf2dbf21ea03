// Kernels that only move data, by copies and by boxes. `omitted` names a step to leave out.
import type { MatrixUnit } from '@tsdnn/core';
import {
  CopyBuilder,
  KernelBuilder,
  type LocalTile,
  laneList,
  MatrixBuilder,
  SWIZZLE_ALIGNMENT,
  tileIndex,
} from '../src/index.js';

/** Each of 32 threads copies `bytes`, or zeros from thread `used` on. The words are then stored in reverse. */
export function maskedCopies(bytes: number, used: number, omitted?: 'await' | 'barrier') {
  const k = new KernelBuilder('pieces', [32, 1, 1]);
  const copies = new CopyBuilder(k);
  const words = 8 * bytes;
  const [source, target, cells] = [k.buffer('s32', 'read'), k.buffer('s32', 'write'), k.local('s32', words)];
  const own = k.mul(k.thread(0), bytes / 4);
  copies.copy(k.address(cells, own), k.address(source, own), bytes, k.lt(k.thread(0), used));
  copies.commitCopies();
  if (omitted !== 'await') copies.awaitCopies();
  if (omitted !== 'barrier') k.barrier();
  k.loop(k.thread(0), words, 32, (at) => k.store(target, at, k.load(cells, k.sub(words - 1, at))));
  return k.finish();
}

export const WINDOW = {
  channels: 32,
  width: 9,
  height: 5,
  images: 3,
  pixels: 24,
  axes: [
    { first: -1, overhang: -1, step: 2 },
    { first: -2, overhang: 0, step: 1 },
  ],
};

export function windowCopy(corner: readonly number[], shifts: readonly number[]) {
  const { channels, width, height, images, pixels, axes } = WINDOW;
  const k = new KernelBuilder('window', [32, 1, 1]);
  const copies = new CopyBuilder(k);
  const map = copies.tensorMap(k.buffer('u16', 'read'), {
    offset: 0,
    sizes: [channels, width, height, images],
    strides: [channels, width * channels, height * width * channels],
    box: [channels, pixels, 1, 1],
    window: axes,
  });
  const [target, buffer] = [k.buffer('u16', 'write'), k.local('u16', pixels * channels, SWIZZLE_ALIGNMENT)];
  const tile: LocalTile = {
    buffer,
    start: 0,
    element: 'f16',
    runsAlongSum: true,
    lineBytes: 2 * channels,
    isSwizzled: true,
  };
  const barrier = k.address(copies.barriers([1]), 0);
  k.barrier();
  k.if(copies.isLeader(), () => {
    copies.arrive(barrier, 2 * pixels * channels);
    copies.loadBox(map, k.address(buffer, 0), barrier, [0, ...corner], shifts);
  });
  copies.awaitPhase(barrier, 0);
  k.loop(0, pixels, 1, (pixel) => {
    k.store(target, k.add(k.mul(pixel, channels), k.thread(0)), k.load(buffer, tileIndex(k, tile, pixel, k.thread(0))));
  });
  return k.finish();
}

/** Takes 64 rows of 16 halves through a left factor's registers, and stores the first `rows` rows of their transpose. */
export function blockTranspose(unit: MatrixUnit, rows: number, omitted?: 'publish' | 'await') {
  const k = new KernelBuilder('transpose', [unit.threads, 1, 1]);
  const [matrices, copies] = [new MatrixBuilder(k, unit), new CopyBuilder(k)];
  const source = k.buffer('s32', 'read');
  const map = copies.tensorMap(k.buffer('u16', 'write'), {
    offset: 0,
    sizes: [64, rows],
    strides: [64],
    box: [64, 16],
  });
  const buffer = k.local('s32', 512, SWIZZLE_ALIGNMENT);
  const fragment = matrices.left('f16');
  const words = laneList(4).map((register) => {
    const [row, term] = matrices.placeOf(fragment, register);
    return k.load(source, k.add(k.mul(row, 8), k.div(term, 2)));
  });
  matrices.storeWords(
    words,
    { buffer, start: 0, element: 'f16', runsAlongSum: false, lineBytes: 128, isSwizzled: true },
    0,
    0,
  );
  if (omitted !== 'publish') copies.publish();
  copies.meet(1, unit.threads);
  k.if(k.eq(k.thread(0), 0), () => {
    copies.storeBox(map, k.address(buffer, 0), [0, 0]);
    copies.commitBoxes();
    if (omitted !== 'await') copies.awaitBoxes();
  });
  return k.finish();
}
