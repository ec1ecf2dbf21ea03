// Contractions of bytes with zero points, on a GPU whose matrix units multiply the bytes as they are stored.
import type { Capabilities } from '@tsdnn/core';
import { locate } from '../../problem/access.js';
import { axesWith, spaceOf } from '../../problem/problem.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { isByte, readableWeights } from '../weights.js';
import { addByteProducts } from './byte-products.js';
import { axisOf, type Contraction, variesAlongSum } from './operands.js';

export function suitsByteUnits(capabilities: Capabilities, contraction: Contraction): boolean {
  if (capabilities.schedule === 'vector') return false;
  const operands = [contraction.src, contraction.weights];
  const [left, right] = operands.map(({ view }) => view.dtype);
  const isPlain = operands.every(
    (operand) =>
      isByte(operand.view.dtype) && !operand.scales && !variesAlongSum(contraction, operand, operand.zeroPoints),
  );
  const hasUnit = capabilities.matrixUnits?.some(
    ({ types, mixesTypes }) => types.some((type) => type === left) && (mixesTypes || left === right),
  );
  return isPlain && hasUnit === true && operands.some(({ zeroPoints }) => zeroPoints);
}

export function addUnitProducts(program: ProgramBuilder, contraction: Contraction): void {
  const { axes, src, weights, stores } = contraction;
  const space = spaceOf(contraction);
  const { view, panels } = readableWeights(program, weights.view, axisOf(weights, axesWith(contraction, 'column')[0]));
  addByteProducts(program, contraction, {
    family: 'contract',
    axes,
    left: locate(src.view, space, src.indices),
    right: locate(view, space, weights.indices),
    ...(panels && { panels }),
    arithmetic: 'integers',
    stores,
  });
}
