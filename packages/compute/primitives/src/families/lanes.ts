// Masks whose lanes are known while a kernel is built.
import type { Value, ValueBuilder } from '@tsdnn/kernel/lean';

export function lanesWhere(builder: ValueBuilder, lanes: number, holds: (lane: number) => boolean): Value {
  let bits = 0;
  for (let lane = 0; lane < lanes; lane++) if (holds(lane)) bits |= 1 << lane;
  return builder.lanePattern(bits, lanes);
}
