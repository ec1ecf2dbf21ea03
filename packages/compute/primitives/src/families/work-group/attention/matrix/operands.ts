// Which attention a matrix unit may take, and the copies that bring its keys and values into the form that it reads.
import { bitsOf, type MatrixUnit, type WorkGroupCapabilities } from '@tsdnn/core';
import { OPTIONAL_FEATURES, QUAD } from '@tsdnn/kernel/lean';
import { ATTENTION_AXES, type Attention, type FloatFactor, sizeAlong } from '../../../../problem/attention.js';
import { apply, type Expression, inside, load } from '../../../../problem/expression.js';
import * as extent from '../../../../problem/extent.js';
import { alwaysHolds, identityIndices } from '../../../../problem/linear.js';
import { type Axis, type MapProblem, spaceOf } from '../../../../problem/problem.js';
import { Rewriter } from '../../../../problem/rewriter.js';
import { isAligned } from '../../../lanes.js';
import { type TemporaryFactory, temporaryOver } from '../../../split.js';
import type { Load } from '../../contiguity.js';
import { perPieceOf, storageOf } from '../../unit-types.js';
import { variesAlong } from '../scores.js';

const HALF_TYPES: readonly FloatFactor[] = ['bf16', 'f16'];

/** The softmax needs to know which thread has which score. */
export function unitFor(
  { matrixUnits = [], features, swappingThreads = 1, compactKernels }: WorkGroupCapabilities,
  type: FloatFactor,
  isAsynchronous: boolean,
): MatrixUnit | undefined {
  if (compactKernels || !features.includes(OPTIONAL_FEATURES.specialFloats) || swappingThreads < QUAD) return undefined;
  return matrixUnits.find(
    (unit) => unit.layout === 'quads' && unit.isAsynchronous === isAsynchronous && unit.types.includes(type),
  );
}

export function isStoredAs(element: Expression, type: FloatFactor): element is Load {
  return element.kind === 'load' && element.access.dtype === storageOf(type);
}

/** The softmax is rounded to the type too, which needs the user's leave, or a result that is no more exact. */
export function factorTypeOf(attention: Attention, capabilities: WorkGroupCapabilities): FloatFactor | undefined {
  const { query, key, value, weight, stores, fpmath } = attention;
  const heads = [sizeAlong(attention, 'depth'), sizeAlong(attention, 'column')];
  if (weight || !heads.every((size) => typeof size === 'number' && size > 0)) return undefined;
  const isNarrow = bitsOf(stores[0].target.dtype) <= bitsOf('f16');
  const storedAs = (type: FloatFactor): number => [query, key, value].filter((one) => isStoredAs(one, type)).length;
  const halves = HALF_TYPES.filter(
    (type) =>
      (fpmath === type || fpmath === 'any' || (isNarrow && storedAs(type) === 3)) &&
      HALF_TYPES.every((other) => other === type || storedAs(other) === 0),
  );
  // It has the range and the digits of both, so it serves wherever one of those is allowed.
  return [...halves, ...(fpmath && fpmath !== 'strict' ? ['tf32' as const] : [])].find((type) =>
    unitFor(capabilities, type, false),
  );
}

/** After the copies, each key and each value is whole, aligned pieces of `type`, filled up with zeros. */
export function withPlainOperands(
  attention: Attention,
  type: FloatFactor,
  temporary: TemporaryFactory,
): { readonly copies: readonly MapProblem[]; readonly attention: Attention } {
  const rank = attention.axes.length;
  const piece = perPieceOf(type);
  const copies: MapProblem[] = [];
  const plain = (element: Expression, inner: 'depth' | 'column'): Expression => {
    const [axis, size] = [rank + ATTENTION_AXES[inner], sizeAlong(attention, inner)];
    if (isStoredAs(element, type) && extent.isMultiple(size, piece)) {
      const { address, bounds, lookups } = element.access;
      const isWhole = bounds.length + lookups.length === 0 && address.coefficients[axis] === 1;
      if (isWhole && isAligned(element.access, { axis, lanes: piece })) return element;
    }
    const along = [...attention.axes.keys()].filter((other) => other === axis || variesAlong(element, other));
    const axes = attention.axes
      .map((own, at): Axis => ({ size: along.includes(at) ? own.size : 1, role: 'kept' }))
      .with(axis, { size: extent.multiply(extent.ceilDivide(size, piece), piece), role: 'kept' });
    const coordinates = identityIndices(rank);
    const domain = [{ position: coordinates[axis], limit: size }].filter((end) => !alwaysHolds(end, spaceOf({ axes })));
    const given = Rewriter.into(rank, coordinates, [], domain).expression(element);
    const target = temporaryOver(axes, along, (_, shape) => temporary(storageOf(type), shape));
    const value = domain.length > 0 ? apply('select', [inside(domain), given, 0]) : given;
    copies.push({ family: 'map', axes, stores: [{ value, target }] });
    return load(target);
  };
  const [key, value] = [plain(attention.key, 'depth'), plain(attention.value, 'column')];
  return { copies, attention: { ...attention, key, value, factorType: type } };
}
