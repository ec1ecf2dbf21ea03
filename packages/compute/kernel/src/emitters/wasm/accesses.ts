// Loads, gathers and stores. WebAssembly has no masked access, so a partial vector goes lane by lane.
import { type KernelBuffer, laneList, maskOf, patternHasLane, type Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import { pushAddress } from './addresses.js';
import { opcodeOf } from './expressions.js';
import type { FunctionWriter } from './function-writer.js';
import {
  CONTROL,
  LANES,
  NO_RESULT,
  SCALAR_LOADS,
  SCALAR_STORES,
  VECTOR,
  VECTOR_MEMORY,
  WIDEN_BYTES,
} from './opcodes.js';

const ALL_LANES = 2 ** LANES - 1;

/** The shuffle that brings the low byte of each lane to the front. */
const LOW_BYTES = laneList(LANES).flatMap(() => [0, 4, 8, 12]);

/** Defines the value of a `load` or `gather`. */
export function writeLoad(writer: FunctionWriter, access: Value): void {
  const { code } = writer;
  const { element } = access.buffer as KernelBuffer;
  const type = writer.typeOf(access);
  const isBytes = element === 's8' || element === 'u8';
  if (type === 'v128') writer.pushLanes(() => 0);
  else code.scalar(type, 0);
  writer.define(access);
  const home = writer.homeOf(access);

  const loadLane = (lane: number): void => {
    const offset = pushAddress(writer, access, lane);
    code.get(home).access(isBytes ? VECTOR_MEMORY.loadByteLane : VECTOR_MEMORY.loadLane, offset, lane);
    code.set(home);
  };
  const loadAll = (): void => {
    if (access.operation === 'gather') laneList(LANES).forEach(loadLane);
    else code.access(wholeLoadOf(writer, access), pushAddress(writer, access)).set(home);
  };
  underMask(writer, maskOf(access), loadAll, loadLane);
  if (!isBytes || access.lanes === 1) return;
  code.get(home);
  for (const opcode of WIDEN_BYTES[element]) code.instruction(opcode);
  code.set(home);
}

function wholeLoadOf(writer: FunctionWriter, load: Value): number {
  const { element } = load.buffer as KernelBuffer;
  if (load.lanes === 1) return writer.analysis.isBroadcast(load) ? VECTOR_MEMORY.loadSplat : SCALAR_LOADS[element];
  return ELEMENT_BYTES[element] === 1 ? VECTOR_MEMORY.loadFirstLane : VECTOR_MEMORY.load;
}

export function writeStore(writer: FunctionWriter, store: Value): void {
  const { element } = store.buffer as KernelBuffer;
  const [, value] = store.operands;
  const isBytes = ELEMENT_BYTES[element] === 1;

  const storeLane = (lane: number): void => {
    const offset = pushAddress(writer, store, lane);
    if (isBytes) writer.push(value).access(VECTOR_MEMORY.storeByteLane, offset, lane * ELEMENT_BYTES.s32);
    else writer.push(value).access(VECTOR_MEMORY.storeLane, offset, lane);
  };
  const storeAll = (): void => {
    const offset = pushAddress(writer, store);
    const code = writer.push(value);
    if (store.lanes === 1) code.access(SCALAR_STORES[element], offset);
    else if (!isBytes) code.access(VECTOR_MEMORY.store, offset);
    else writer.push(value).instruction(VECTOR.shuffle).append(LOW_BYTES).access(VECTOR_MEMORY.storeLane, offset, 0);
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
