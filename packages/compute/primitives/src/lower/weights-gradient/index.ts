import * as extent from '../../problem/extent.js';
import { permute, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { exchangedChannels, FEW_CHANNELS, turnedAround } from '../convolution.js';
import type { Window } from '../window.js';
import { addBandSums, chooseBandRows } from './bands.js';
import { lowerBiasGradient } from './bias.js';
import { groupsToMerge, withMergedGroups } from './merged-groups.js';
import { addPatchSums, suitsPatches } from './patches.js';
import { addWeightSums } from './sums.js';

/** `src` is [N, I, ...], `diffDst` [N, O, ...], `diffWeights` [G, O/G, I/G, ...kernel] and `diffBias` [O], without blocks. */
export function lowerWeightsGradient(
  program: ProgramBuilder,
  src: View,
  diffDst: View,
  window: Window,
  diffWeights: View,
  diffBias?: View,
): void {
  const { shape } = diffWeights;
  const isEmpty = [...src.shape, ...diffDst.shape].includes(0);
  if (!isEmpty && suitsPatches(program, shape, window)) {
    addPatchSums(program, src, diffDst, window, diffWeights, diffBias);
    return;
  }
  const rows = isEmpty ? undefined : chooseBandRows(program, src, diffDst, window, shape);
  if (rows) {
    addBandSums(program, src, diffDst, window, rows, diffWeights, diffBias);
    return;
  }
  const [groups, outputs, inputs] = shape.map(extent.typical);
  const hasFewOutputs = groups === 1 && outputs <= FEW_CHANNELS && inputs > outputs;
  const count = groupsToMerge(program, shape, src.dtype);
  if (!isEmpty && hasFewOutputs && window.strides.every((stride) => stride === 1)) {
    // They would fill no vector. The window may as well slide over them, with its kernel turned around.
    const turned = turnedAround(window, diffWeights);
    addWeightSums(program, diffDst, src, turned.window, permute(turned.weights, exchangedChannels(shape.length)));
  } else if (count > 1) {
    withMergedGroups(program, count, diffWeights, (merged) => addWeightSums(program, src, diffDst, window, merged));
  } else addWeightSums(program, src, diffDst, window, diffWeights);
  if (diffBias) lowerBiasGradient(program, diffDst, diffBias);
}
