// Copies of the factors that a matrix unit reads slowly or not at all: in its own type, with aligned lines along the sum.
import { bitsOf, type FactorType, type WorkGroupCapabilities } from '@tsdnn/core';
import { PIECE_BYTES } from '@tsdnn/kernel/lean';
import { type Access, locate } from '../../../problem/access.js';
import { convert, type Expression, load } from '../../../problem/expression.js';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { identityIndices, type Linear, linear } from '../../../problem/linear.js';
import {
  axesWith,
  type ContractProblem,
  type MapProblem,
  type Problem,
  spaceOf,
  sumTypeOf,
} from '../../../problem/problem.js';
import { simplify } from '../../../problem/simplify.js';
import { startsVectors } from '../../lanes.js';
import { imaginedTemporary, type TemporaryFactory } from '../../split.js';
import { dimensionsOf, originOf } from '../boxes/dimensions.js';
import { lastOf, movesAlong } from '../contiguity.js';
import { SECTOR_BYTES } from '../device.js';
import { canTurn, pitchOf, storageOf } from '../unit-types.js';
import { launchCycles, streamingCycles } from './cost.js';
import { cutsOf } from './cuts.js';
import { isStoredAs } from './factor-types.js';
import { decodedOf, type Factor, factorsOf } from './factors.js';
import { supplyFor } from './matrix/tiling.js';
import type { Transfer } from './matrix/transfer.js';

interface Repacking {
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

/** The fastest way with copies, if it is expected to take less than `cycles`. */
export function repack(
  problem: ContractProblem,
  capabilities: WorkGroupCapabilities,
  cycles: number,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  const transfers = problem.panels ? [] : (supplyFor(problem, factorsOf(problem), capabilities)?.transfers ?? []);
  const unreadable = transfers.filter((transfer) => !isReadable(problem, transfer));
  // Many groups ask for the same lines of the width's factor at once, so only there do cut sectors cost much.
  const slow = transfers.slice(1).filter((transfer) => isReadable(problem, transfer) && cutsSectors(problem, transfer));
  const [best] = [unreadable, ...slow.map((transfer) => [...unreadable, transfer])]
    .filter((copied) => copied.length > 0)
    .map((copied) => ({ copied, cycles: cyclesOf(withCopies(problem, copied, imaginedTemporary), capabilities) }))
    .sort((a, b) => a.cycles - b.cycles);
  const repacked = best && best.cycles < cycles && withCopies(problem, best.copied, temporary);
  return repacked ? [...repacked.copies, repacked.contraction] : undefined;
}

/** The axis along which a unit wants the factor's lines. */
function lineAxisOf(problem: ContractProblem, { factor, type }: Transfer): number {
  return lastOf(!factor.runsAlongSum && canTurn(type) ? factor.side : axesWith(problem, 'reduced'));
}

function isReadable(problem: ContractProblem, transfer: Transfer): boolean {
  const { factor, type } = transfer;
  return isStoredAs(factor, type) && hasAlignedLines(factor.access, lineAxisOf(problem, transfer));
}

function cutsSectors(problem: ContractProblem, transfer: Transfer): boolean {
  const { address, dtype } = transfer.factor.access;
  return !startsVectors(address, { axis: lineAxisOf(problem, transfer), lanes: (8 * SECTOR_BYTES) / bitsOf(dtype) });
}

/** Gives nothing if a factor would gain nothing from its copy. */
function withCopies(
  problem: ContractProblem,
  copied: readonly Transfer[],
  temporary: TemporaryFactory,
): Repacking | undefined {
  const copies: MapProblem[] = [];
  let contraction = problem;
  for (const transfer of copied) {
    const { factor, type } = transfer;
    const axis = lineAxisOf(problem, transfer);
    const source = sourceOf(problem, factor);
    const made = source && copyOf(problem, source, axis, type, temporary);
    if (!made || !hasAlignedLines(made.access, axis)) return undefined;
    copies.push(made.copy);
    const { rightValue: _, ...decoded } = contraction;
    const isLeft = problem.axes[factor.side[0]].role === 'row';
    contraction = isLeft ? { ...contraction, left: made.access } : { ...decoded, right: made.access };
  }
  return { copies, contraction };
}

function cyclesOf(repacked: Repacking | undefined, capabilities: WorkGroupCapabilities): number {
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

function sourceOf(problem: ContractProblem, factor: Factor): Source | undefined {
  const { access, value } = factor;
  const space = spaceOf(problem);
  if (access.lookups.length > 0 || space.includes(0)) return undefined;
  const stepOf = (stride: Extent): number => Math.abs(extent.typical(stride));
  if (value) {
    // Scales have axes of their own, so the copy has the contraction's.
    const decoded = decodedOf(factor);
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
  const pitch = pitchOf(space[innermost], storageOf(type));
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
