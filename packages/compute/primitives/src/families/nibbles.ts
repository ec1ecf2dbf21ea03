// Loads of 4-bit elements. They lie two to a byte, the first in its low half.
import {
  constantTermOf,
  type KernelBuffer,
  type KernelBuilder,
  laneList,
  type Value,
  type ValueBuilder,
} from '@tsdnn/kernel/lean';
import type { Extent } from '../problem/extent.js';
import type { KernelContext } from './context.js';
import { lanesWhere } from './lanes.js';

const NIBBLE_BITS = 4;

/** The float whose last bit is worth 1. */
const UNIT_FLOAT = 2 ** 23;
const UNIT_FLOAT_BITS = 0x4b000000;

/** The elements at `index`, `step` apart, in the low bits of each lane. Where `mask` is off, they are zero. */
export function loadNibbles(
  context: KernelContext,
  buffer: KernelBuffer,
  index: Value,
  { lanes, step, mask }: { readonly lanes: number; readonly step: Extent; readonly mask: Value },
): Value {
  const { builder } = context;
  const known = parityOf(index);
  const parity = known === undefined ? builder.and(index, 1) : context.extent(known);
  const position = halve(builder, builder.sub(index, parity));
  const pick = (bytes: Value, isOdd: Value): Value =>
    builder.select(isOdd, builder.shiftRight(bytes, NIBBLE_BITS), bytes);
  if (lanes === 1) return pick(builder.load(buffer, position, { mask }), builder.eq(parity, 1));

  if (step === 1 && known === 0 && mask.lanes === 1 && context.capabilities.schedule === 'vector') {
    const firstHalf = builder.and(mask, builder.firstLanes(lanes / 2, lanes));
    const bytes = spread(builder, builder.load(buffer, position, { lanes, mask: firstHalf }));
    return pick(
      bytes,
      lanesWhere(builder, lanes, (lane) => lane % 2 === 1),
    );
  }
  const steps = builder.mul(builder.laneNumbers(lanes), builder.convert(context.extent(step), 's32'));
  const offsets = builder.add(steps, builder.convert(parity, 's32'));
  const bytes = builder.gather(buffer, position, builder.shiftRight(offsets, 1), { mask });
  return pick(bytes, builder.eq(builder.and(offsets, 1), 1));
}

/** Under the work-group schedule: the byte that holds each pair of an aligned vector. `mask` is a scalar. */
export function loadNibblePairs(
  builder: KernelBuilder,
  buffer: KernelBuffer,
  index: Value,
  lanes: number,
  mask: Value,
): Value[] {
  const offset = constantTermOf(index) % 2 === 0 ? constantTermOf(index) : 0;
  const position = halve(builder, builder.sub(index, offset));
  const bytes = builder.load(buffer, position, { lanes: lanes / 2, offset: offset / 2, mask });
  return laneList(lanes / 2).map((lane) => builder.extract(bytes, lane));
}

/** A lane for each element, which is in its low bits. */
export function splitPairs(builder: ValueBuilder, pairs: readonly Value[]): Value {
  return builder.pack(pairs.flatMap((byte) => [byte, builder.shiftRight(byte, NIBBLE_BITS)]));
}

/**
 * The integers less the `s32` `zeroPoint`, as floats. Each is put in the fraction of a float where it lies, and one
 * `fma` takes the rest off: two instructions, where shifting and converting would take four.
 */
export function centerPairs(
  builder: ValueBuilder,
  pairs: readonly Value[],
  isSigned: boolean,
  zeroPoint: Value,
): Value {
  const bias = isSigned ? 2 ** (NIBBLE_BITS - 1) : 0;
  const center = builder.convert(builder.add(zeroPoint, bias), 'f32');
  const floats = pairs.flatMap((byte, pair) =>
    [1, 2 ** NIBBLE_BITS].map((weight, at) => {
      const bits = builder.xor(builder.and(byte, weight * (2 ** NIBBLE_BITS - 1)), UNIT_FLOAT_BITS + weight * bias);
      const excess = builder.sub(-UNIT_FLOAT / weight, builder.extract(center, 2 * pair + at));
      return builder.fma(builder.bitcast(bits, 'f32'), 1 / weight, excess);
    }),
  );
  return builder.pack(floats);
}

/** The last bit of an index, where the way it was made tells. */
function parityOf({ operation, operands, immediate }: Value): number | undefined {
  if (operation === 'constant') return Math.abs(immediate % 2);
  if (operation === 'loop') return immediate % 2 === 0 ? parityOf(operands[0]) : undefined;
  if (operation !== 'add' && operation !== 'mul') return undefined;
  const [a, b] = operands.map(parityOf);
  if (operation === 'mul' && (a === 0 || b === 0)) return 0;
  if (a === undefined || b === undefined) return undefined;
  return operation === 'mul' ? 1 : a ^ b;
}

/** A position in the padding may be negative, and only an `s64` may be divided then. */
function halve(builder: ValueBuilder, even: Value): Value {
  if (even.minimum >= 0) return builder.div(even, 2);
  return builder.convert(builder.div(builder.convert(even, 's64'), 2), 'index');
}

/** Lane `i` gets lane `i >> 1`. Each swap settles one bit of where an element goes, from the highest down. */
function spread(builder: ValueBuilder, vector: Value): Value {
  let moved = vector;
  for (let distance = vector.lanes / 2; distance >= 1; distance /= 2) {
    const crosses = lanesWhere(builder, vector.lanes, (lane) => ((lane ^ (lane >> 1)) & distance) !== 0);
    moved = builder.select(crosses, builder.swapLanes(moved, distance), moved);
  }
  return moved;
}
