// Winograd's transforms would spread a NaN or an infinity over its tile, and may overflow. Every product counts for one
// of the tile's corners, so those tell when to take the sums as written. The taps come back out of the filters.
import { locate } from '../../problem/access.js';
import { apply, type Expression, load, loadFloat, position } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { type Linear, linear } from '../../problem/linear.js';
import type { Recourse, Store } from '../../problem/problem.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { readableWeights } from '../weights.js';
import type { Window } from '../window.js';
import { tapShares, type WinogradTile } from './transforms.js';

/**
 * The output transform's last axis, and those that follow it. The pixel in the tile, the tap and the point of the
 * filter each have two.
 */
const [CHANNEL, PIXEL, INPUT, TAP, POINT, PANEL, RANK] = [3, 4, 6, 7, 9, 11, 12];

export interface OutputTransform {
  readonly tile: WinogradTile;
  readonly window: Window;
  /** [N, I, H, W], and [point, I, O] for the transform's own channels. */
  readonly source: View;
  readonly filters: View;
  /** [image, row, column, channel], in tiles. */
  readonly space: readonly Extent[];
  /** The indices of a tile's first result in the [N, O, H, W] tensor. */
  readonly corner: readonly Linear[];
  /** Row by row. */
  readonly results: readonly Expression[];
}

/** `storeAt` gives the store of `RESULT` at some indices of the result. */
export function directSums(
  program: ProgramBuilder,
  transform: OutputTransform,
  storeAt: (space: readonly Extent[], indices: readonly Linear[]) => Store,
): Recourse {
  const { tile, window, source, filters, results } = transform;
  const shares = tapShares(tile, window.kernel[0]);
  const outputs = [tile, tile];
  const terms = [extent.concrete(filters.shape[1]), ...window.kernel];
  const parts = [shares.length, shares.length];
  const space = [...transform.space, ...outputs, ...terms, ...parts, 1];

  const [image, channel, ...corner] = transform.corner.map((index) => moved(index, {}));
  const pixel = corner.map((start, axis) => moved(start, { [PIXEL + axis]: 1 }));
  const read = pixel.map((start, axis) => moved(start, { [TAP + axis]: 1 }, window.padding[axis]));
  const table = program.table(Float32Array.from(shares.flat()));
  const share = [0, 1].map((axis) =>
    load(locate(table, space, [linear(RANK, { [POINT + axis]: window.kernel[0], [TAP + axis]: 1 })])),
  );
  const [filter, panelWidth] = filterAt(program, transform, space);
  const corners = [0, tile - 1, tile * (tile - 1), tile ** 2 - 1].map((at) => apply('abs', [results[at]]));
  return {
    outputs,
    terms,
    parts,
    doubt: corners.reduce((sum, one) => apply('add', [sum, one])),
    column: position(linear(transform.space.length, { [CHANNEL]: 1 })),
    panelWidth,
    left: loadFloat(locate(source, space, [image, linear(RANK, { [INPUT]: 1 }), ...read])),
    rightPart: apply('mul', [filter, apply('mul', share)]),
    stores: [storeAt(space, [image, channel, ...pixel])],
  };
}

/** An index with more `steps`, counted from `start`. */
function moved({ coefficients, offset }: Linear, steps: Readonly<Record<number, number>>, start: Extent = 0): Linear {
  return linear(RANK, { ...coefficients, ...steps }, extent.subtract(offset, start));
}

/** The element of the filters at each point of the space, and the width of their panels. */
function filterAt(
  program: ProgramBuilder,
  { tile, window, filters }: OutputTransform,
  space: readonly Extent[],
): [Expression, number] {
  const { view, panels } = readableWeights(program, filters, 2);
  const steps = [{ [POINT]: tile + window.kernel[0] - 1, [POINT + 1]: 1 }, { [INPUT]: 1 }, { [CHANNEL]: 1 }];
  const access = locate(
    view,
    space,
    steps.map((own) => linear(RANK, own)),
  );
  if (!panels) return [load(access), 1];
  const address = moved(access.address, { [PANEL]: extent.concrete(panels.stride) - panels.width });
  return [load({ ...access, address }), panels.width];
}
