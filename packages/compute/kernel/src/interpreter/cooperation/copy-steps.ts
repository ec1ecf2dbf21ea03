// Copies and boxes. Their bytes move at once, under a stamp that no thread knows until it has waited for them.
import type { TensorMap } from '@tsdnn/core';
import type { LocalBuffer, Value } from '../../ir/kernel-function.js';
import { BANK_ROW_BYTES, PIECE_BYTES, swizzleOffset } from '../../ir/local-tiles.js';
import { narrowToTensorFloat } from '../floats.js';
import type { Step } from '../group.js';
import type { Barriers } from './barrier-steps.js';
import { boxLines, resolveTensorMap } from './boxes.js';
import type { Cooperation } from './cooperation.js';
import type { Actor } from './ordered-buffer.js';

export function copyStep(shared: Cooperation, barriers: Barriers, instruction: Value): Step | undefined {
  const { ordering } = shared;
  const { operation, immediate } = instruction;
  switch (operation) {
    case 'copy':
      return pieceStep(shared, instruction);
    case 'commitCopies':
    case 'commitBoxes':
      return (threads) => ordering.commit(operation === 'commitCopies' ? 'copies' : 'boxes', threads);
    case 'awaitCopies':
    case 'awaitBoxes':
      return (threads) => ordering.await(operation === 'awaitCopies' ? 'copies' : 'boxes', threads, immediate);
    case 'publish':
      return (threads) => ordering.publish(threads);
    case 'loadBox':
      return (threads) => {
        for (const thread of threads) {
          barriers.receive(instruction, instruction.operands[1], thread, (actor) =>
            moveBox(shared, instruction, actor),
          );
        }
      };
    case 'storeBox':
      return storeBoxStep(shared, instruction);
    default:
      return undefined;
  }
}

function pieceStep(shared: Cooperation, instruction: Value): Step {
  const { operands, immediate: bytes } = instruction;
  const [target, source] = [operands[0], operands[1]].map((address) => shared.pointer(address));
  const masks = shared.group.numbers(operands[2]);
  const zeros = new Uint8Array(bytes);
  return (threads) => {
    for (const thread of threads) {
      const actor = shared.actor('copies', thread);
      const piece = masks[thread] ? source.buffer.readBytes(instruction, actor, source.byteIn(thread), bytes) : zeros;
      target.buffer.writeBytes(instruction, actor, target.byteIn(thread), piece);
    }
  };
}

function storeBoxStep(shared: Cooperation, instruction: Value): Step {
  const latest = new Map<number, Actor>();
  shared.atEnd.push(() => {
    for (const { thread, agent, stamp } of latest.values()) {
      if (shared.ordering.knows(thread, agent, stamp)) continue;
      shared.group.fail('race', instruction, thread, 'the group ends while a box still reads its local memory');
    }
    latest.clear();
  });
  return (threads) => {
    for (const thread of threads) {
      const actor = shared.actor('boxes', thread);
      moveBox(shared, instruction, actor);
      latest.set(thread, actor);
    }
  };
}

/** Returns the size of the box in bytes. */
function moveBox(shared: Cooperation, instruction: Value, actor: Actor): number {
  const { group } = shared;
  const { operation, operands, immediate } = instruction;
  const isLoad = operation === 'loadBox';
  const map = resolveTensorMap((group.kernel.signature.tensorMaps as TensorMap[])[immediate], group.scalars);
  const indices = operands.slice(isLoad ? 2 : 1).map((operand) => group.numbers(operand)[actor.thread]);
  const local = shared.pointer(operands[0]);
  const tensor = shared.globals[map.buffer];
  const { byteOffset } = operands[0].buffer as LocalBuffer;
  const start = byteOffset + local.byteIn(actor.thread);
  const lineBytes = map.box[0] * map.elementBytes;
  if (
    start % BANK_ROW_BYTES !== 0 ||
    [map.offset, ...map.strides, indices[0]].some((count) => (count * map.elementBytes) % PIECE_BYTES !== 0)
  ) {
    group.fail('misaligned', instruction, actor.thread, 'a box, or a line of its tensor, starts at a misaligned place');
  }
  if (map.sizes.includes(0) || (!isLoad && indices.some((index) => index < 0))) {
    group.fail('out-of-bounds', instruction, actor.thread, 'a tensor is empty, or a box is stored before its start');
  }
  // A group's boxes count as one thread in global memory, since one may store where another has loaded.
  const mover = { ...actor, thread: 0 };
  const lines = boxLines(map, indices);
  for (const [line, lineStart] of lines.entries()) {
    for (let byte = 0; byte < lineBytes; byte += PIECE_BYTES) {
      const own = swizzleOffset(start + line * lineBytes + byte, lineBytes) - byteOffset;
      const position = indices[0] * map.elementBytes + byte;
      const isInside = lineStart !== undefined && position >= 0;
      const length = isInside ? Math.max(0, Math.min(PIECE_BYTES, map.sizes[0] * map.elementBytes - position)) : 0;
      const other = (lineStart ?? 0) * map.elementBytes + position;
      if (isLoad) {
        const piece = new Uint8Array(PIECE_BYTES);
        if (length > 0) piece.set(tensor.readBytes(instruction, mover, other, length, PIECE_BYTES));
        if (map.rounds) new Int32Array(piece.buffer).set(new Int32Array(piece.buffer).map(narrowToTensorFloat));
        local.buffer.writeBytes(instruction, actor, own, piece);
      } else if (length > 0) {
        const piece = local.buffer.readBytes(instruction, actor, own, PIECE_BYTES);
        tensor.writeBytes(instruction, mover, other, piece.subarray(0, length), PIECE_BYTES);
      }
    }
  }
  return lines.length * lineBytes;
}
