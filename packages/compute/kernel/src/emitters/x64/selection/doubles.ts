// Selection for `f64`, which forms no vectors. It lies at the start of a vector register.
import type { Value } from '../../../ir/kernel-function.js';
import { GENERAL, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { DOUBLE, LANES } from '../opcodes.js';
import { isWide, type Selector } from './selector.js';
import { ROUNDING_MODES, selectVector } from './vectors.js';

export function selectDouble(selector: Selector, value: Value): VirtualRegister {
  const { operation, operands } = value;
  if (operation === 'select') return selectVector(selector, value);
  const sources = operands.map((operand) => selector.register(operand));
  switch (operation) {
    case 'convert':
      return convert(selector, value, sources[0]);
    case 'abs':
      return selector.compute(LANES.and, VECTOR, [sources[0], selector.byLane((lane) => -1 >>> (lane % 2))]);
    case 'floor':
    case 'round':
      return selector.compute(DOUBLE.round, VECTOR, sources, ROUNDING_MODES[operation]);
    default:
      return selector.compute(DOUBLE[operation as keyof typeof DOUBLE], VECTOR, sources);
  }
}

function convert(selector: Selector, value: Value, source: VirtualRegister): VirtualRegister {
  const [operand] = value.operands;
  if (isWide(operand)) return selector.compute(DOUBLE.fromWide, VECTOR, [selector.uniform(0), source]);
  if (isWide(value)) return selector.compute(DOUBLE.toWide, GENERAL, [source]);
  if (value.type === 'f64') {
    return selector.compute(operand.type === 'f32' ? DOUBLE.fromFloat : DOUBLE.fromInteger, VECTOR, [source]);
  }
  const narrowed = selector.compute(value.type === 'f32' ? DOUBLE.toFloat : DOUBLE.toInteger, VECTOR, [source]);
  return selector.compute(LANES.broadcast, VECTOR, [narrowed]);
}
