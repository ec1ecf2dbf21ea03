// Loads, gathers and stores. WebAssembly has no masked access, so a partial vector goes lane by lane.
import { type KernelBuffer, laneList, maskOf, patternHasLane, type Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import { pushAddress } from './addresses.js';
import { opcodeOf } from './expressions.js';
import type { FunctionWriter } from './function-writer.js';
import {
  CONTROL,
  ELEMENTS,
  LANE_BYTES,
  LANE_LOADS,
  LANE_STORES,
  LANES,
  NO_RESULT,
  VECTOR,
  VECTOR_LOADS,
  VECTOR_MEMORY,
} from './opcodes.js';

const ALL_LANES = 2 ** LANES - 1;

/** The shuffle that brings the low `bytes` of each lane to the front. */
function lowBytes(bytes: number): number[] {
  return laneList(LANES * LANE_BYTES).map((at) => (Math.floor(at / bytes) % LANES) * LANE_BYTES + (at % bytes));
}

/** No WebAssembly engine has the feature `f16`. */
function elementOf({ buffer }: Value): keyof typeof ELEMENTS {
  return (buffer as KernelBuffer).element as keyof typeof ELEMENTS;
}

/** Defines the value of a `load` or `gather`. */
export function writeLoad(writer: FunctionWriter, access: Value): void {
  const { code } = writer;
  const element = elementOf(access);
  const type = writer.typeOf(access);
  if (type === 'v128') writer.pushLanes(() => 0);
  else code.scalar(type, 0);
  writer.define(access);
  const home = writer.homeOf(access);

  const loadLane = (lane: number): void => {
    const offset = pushAddress(writer, access, lane);
    code.get(home).access(LANE_LOADS[ELEMENT_BYTES[element]], offset, lane);
    code.set(home);
  };
  const loadAll = (): void => {
    if (access.operation === 'gather') laneList(LANES).forEach(loadLane);
    else code.access(wholeLoadOf(writer, access), pushAddress(writer, access)).set(home);
  };
  underMask(writer, maskOf(access), loadAll, loadLane);
  const { widen } = ELEMENTS[element];
  if (!widen || access.lanes === 1) return;
  code.get(home);
  for (const opcode of widen) code.instruction(opcode);
  code.set(home);
}

function wholeLoadOf(writer: FunctionWriter, load: Value): number {
  const element = elementOf(load);
  if (load.lanes === 1) return writer.analysis.isBroadcast(load) ? VECTOR_MEMORY.loadSplat : ELEMENTS[element].load;
  return VECTOR_LOADS[ELEMENT_BYTES[element] * LANES];
}

export function writeStore(writer: FunctionWriter, store: Value): void {
  const element = elementOf(store);
  const [, value] = store.operands;
  const bytes = ELEMENT_BYTES[element];

  const storeLane = (lane: number): void => {
    const offset = pushAddress(writer, store, lane);
    writer.push(value).access(LANE_STORES[bytes], offset, (lane * LANE_BYTES) / bytes);
  };
  const storeAll = (): void => {
    const offset = pushAddress(writer, store);
    const code = writer.push(value);
    if (store.lanes === 1) code.access(ELEMENTS[element].store, offset);
    else if (bytes === LANE_BYTES) code.access(VECTOR_MEMORY.store, offset);
    else
      writer
        .push(value)
        .instruction(VECTOR.shuffle)
        .append(lowBytes(bytes))
        .access(LANE_STORES[bytes * LANES], offset, 0);
  };
  underMask(writer, maskOf(store), storeAll, storeLane);
}

/** Writes `whole` for when all of the mask is on, and `single` for each lane that is on otherwise. */
function underMask(
  writer: FunctionWriter,
  mask: Value | undefined,
  whole: () => void,
  single: (lane: number) => void,
): void {
  const { code } = writer;
  if (!mask) {
    whole();
  } else if (mask.operation === 'lanePattern') {
    for (const lane of laneList(LANES)) if (patternHasLane(mask, lane)) single(lane);
  } else if (mask.lanes === 1) {
    writer.push(mask).instruction(CONTROL.if, NO_RESULT);
    whole();
    code.instruction(CONTROL.end);
  } else {
    const bits = writer.acquire('i32');
    writer.push(mask).instruction(VECTOR.signBits).set(bits);
    code.get(bits).scalar('i32', ALL_LANES).instruction(opcodeOf('eq', 'i32')).instruction(CONTROL.if, NO_RESULT);
    whole();
    code.instruction(CONTROL.else);
    for (const lane of laneList(LANES)) {
      code.get(bits).scalar('i32', 1 << lane);
      code.instruction(opcodeOf('and', 'i32')).instruction(CONTROL.if, NO_RESULT);
      single(lane);
      code.instruction(CONTROL.end);
    }
    code.instruction(CONTROL.end);
    writer.release(bits);
  }
}
