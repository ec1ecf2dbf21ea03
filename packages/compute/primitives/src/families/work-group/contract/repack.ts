// Copies of the factors that a matrix unit cannot read as they lie: in its own type, with aligned lines along the sum.

import { bitsOf, type FactorType, type WorkGroupCapabilities } from '@tsdnn/core';
import { PIECE_BYTES } from '@tsdnn/kernel/lean';
import { type Access, locate } from '../../../problem/access.js';
import { convert, type Expression, load, resultOf } from '../../../problem/expression.js';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { identityIndices, type Linear, linear } from '../../../problem/linear.js';
import { axesWith, type ContractProblem, type MapProblem, spaceOf, sumTypeOf } from '../../../problem/problem.js';
import { Rewriter } from '../../../problem/rewriter.js';
import { simplify } from '../../../problem/simplify.js';
import { startsVectors } from '../../lanes.js';
import { imaginedTemporary, type TemporaryFactory } from '../../split.js';
import { dimensionsOf, originOf } from '../boxes/dimensions.js';
import { lastOf, movesAlong } from '../contiguity.js';
import { canTurn, perPieceOf, storageOf } from '../unit-types.js';
import { launchCycles, streamingCycles } from './cost.js';
import { cutsOf } from './cuts.js';
import { isStoredAs } from './factor-types.js';
import { type Factor, factorsOf } from './factors.js';
import { supplyFor } from './matrix/tiling.js';

export interface Repacking {
  readonly copies: readonly MapProblem[];
  readonly contraction: ContractProblem;
}

/** What a factor is a function of: a value over a space of its own, and where each point of the contraction finds it. */
interface Source {
  readonly space: readonly Extent[];
  readonly value: Expression;
  readonly positions: readonly Linear[];
  readonly steps: readonly number[];
}

/** Gives nothing if no factor needs a copy, or if one that does would gain nothing from it. */
export function repack(
  problem: ContractProblem,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): Repacking | undefined {
  const transfers = problem.panels ? [] : (supplyFor(problem, factorsOf(problem), capabilities)?.transfers ?? []);
  const copies: MapProblem[] = [];
  let contraction = problem;
  for (const { factor, type } of transfers) {
    const staysAcross = !factor.runsAlongSum && canTurn(type);
    const axis = lastOf(staysAcross ? factor.side : axesWith(problem, 'reduced'));
    if (isStoredAs(factor, type) && hasAlignedLines(factor.access, axis)) continue;
    const source = sourceOf(problem, factor);
    const made = source && copyOf(problem, source, axis, type, temporary);
    if (!made || !hasAlignedLines(made.access, axis)) return undefined;
    copies.push(made.copy);
    const { rightValue: _, ...decoded } = contraction;
    const isLeft = problem.axes[factor.side[0]].role === 'row';
    contraction = isLeft ? { ...contraction, left: made.access } : { ...decoded, right: made.access };
  }
  return copies.length > 0 ? { copies, contraction } : undefined;
}

/** The time of the copies and the contraction, or infinity where there are no copies. */
export function repackedCycles(problem: ContractProblem, capabilities: WorkGroupCapabilities): number {
  const repacked = repack(problem, capabilities, imaginedTemporary);
  const [cut] = repacked ? cutsOf(simplify(repacked.contraction), capabilities) : [];
  if (!repacked || !cut) return Infinity;
  return repacked.copies.reduce(
    (cycles, copy) => cycles + launchCycles(capabilities) + streamingCycles(copy, capabilities),
    cut.cycles[0],
  );
}

function hasAlignedLines({ address, dtype }: Access, axis: number): boolean {
  return address.coefficients[axis] === 1 && startsVectors(address, { axis, lanes: (8 * PIECE_BYTES) / bitsOf(dtype) });
}

function sourceOf(problem: ContractProblem, { access, value }: Factor): Source | undefined {
  const space = spaceOf(problem);
  if (access.lookups.length > 0 || space.includes(0)) return undefined;
  const stepOf = (stride: Extent): number => Math.abs(extent.typical(stride));
  if (value) {
    // Scales have axes of their own, so the copy has the contraction's.
    const loaded = load(access);
    const decoded = new Rewriter((same) => same, [[resultOf(loaded.type), loaded]]).expression(value);
    const moves = (axis: number): boolean => movesAlong(decoded, axis);
    return {
      space: space.map((size, axis) => (moves(axis) ? size : 1)),
      value: decoded,
      positions: space.map((_, axis) => linear(space.length, { [axis]: Number(moves(axis)) })),
      steps: access.address.coefficients.map(stepOf),
    };
  }
  // A window's copy is of the tensor that it slides over.
  const dimensions = dimensionsOf(access, space, []);
  if (!dimensions) return undefined;
  const address = { offset: originOf(access, dimensions), coefficients: dimensions.map(({ stride }) => stride) };
  return {
    space: dimensions.map(({ size }) => size),
    value: load({ ...access, address, bounds: [] }),
    positions: dimensions.map(({ position }) => position),
    steps: address.coefficients.map(stepOf),
  };
}

/** The copy is contiguous along the contraction's `axis`, and otherwise keeps the source's order. */
function copyOf(
  problem: ContractProblem,
  { space, value, positions, steps }: Source,
  axis: number,
  type: FactorType,
  temporary: TemporaryFactory,
): { readonly copy: MapProblem; readonly access: Access } | undefined {
  const innermost = positions.findIndex(({ coefficients }) => coefficients[axis] === 1);
  if (innermost < 0) return undefined;
  const outer = [...space.keys()].filter((at) => at !== innermost).sort((a, b) => steps[b] - steps[a]);
  const order = [...outer, innermost];
  const perPiece = perPieceOf(type);
  const pitch = extent.multiply(extent.ceilDivide(space[innermost], perPiece), perPiece);
  const padded = temporary(storageOf(type), [...outer.map((at) => space[at]), pitch]);
  const view = { ...padded, shape: order.map((at) => space[at]) };
  const own = identityIndices(space.length);
  const target = locate(
    view,
    space,
    order.map((at) => own[at]),
  );
  return {
    copy: {
      family: 'map',
      axes: space.map((size) => ({ size, role: 'kept' })),
      stores: [{ value: convert(value, sumTypeOf(problem)), target }],
    },
    access: locate(
      view,
      spaceOf(problem),
      order.map((at) => positions[at]),
    ),
  };
}
