// Moves of 8x8 blocks between local memory and a subgroup's registers. Each thread gives the address of one line.
import type { BlockMove } from '../../ir/cooperative-operations.js';
import { BLOCK_LINES, BLOCK_THREADS, QUAD } from '../../ir/fragments.js';
import { laneList, type Value } from '../../ir/kernel-function.js';
import { PIECE_BYTES } from '../../ir/local-tiles.js';
import type { Step, Threads } from '../group.js';
import type { Cooperation } from './cooperation.js';
import type { FragmentState } from './fragment-state.js';

export function loadBlocksStep(shared: Cooperation, instruction: Value, state: FragmentState): Step {
  const { buffer, byteIn } = shared.pointer(instruction.operands[1]);
  const bytes = new Uint8Array(BLOCK_LINES * PIECE_BYTES);
  return (threads) => {
    for (const [first, block] of blocksOf(shared, instruction, threads)) {
      for (const line of laneList(BLOCK_LINES)) {
        const [actor, byte] = [shared.actor('thread', first + line * QUAD), byteIn(first + block * BLOCK_LINES + line)];
        bytes.set(buffer.readBytes(instruction, actor, byte, PIECE_BYTES), line * PIECE_BYTES);
      }
      for (const [lane, word] of new Int32Array(turned(instruction, bytes.buffer)).entries()) {
        state.words[(first + lane) * state.registers + instruction.immediate + block] = word;
      }
    }
  };
}

export function storeBlocksStep(shared: Cooperation, instruction: Value): Step {
  const [address, ...words] = instruction.operands;
  const { buffer, byteIn } = shared.pointer(address);
  const sources = words.map((word) => shared.group.numbers(word));
  return (threads) => {
    for (const [first, block] of blocksOf(shared, instruction, threads)) {
      const own = Int32Array.from(laneList(BLOCK_THREADS), (lane) => sources[block][first + lane]);
      const bytes = turned(instruction, own.buffer);
      for (const line of laneList(BLOCK_LINES)) {
        const [actor, byte] = [shared.actor('thread', first + line * QUAD), byteIn(first + block * BLOCK_LINES + line)];
        buffer.writeBytes(instruction, actor, byte, new Uint8Array(bytes, line * PIECE_BYTES, PIECE_BYTES));
      }
    }
  };
}

/** The first thread of each subgroup, with the number of each of its blocks. */
function blocksOf(shared: Cooperation, instruction: Value, threads: Threads): [first: number, block: number][] {
  const blocks = laneList((instruction.detail as BlockMove).count);
  return shared
    .leaders(instruction, threads)
    .flatMap((first) => blocks.map((block): [number, number] => [first, block]));
}

/** A block, transposed if the instruction asks for that. As words, it has one for each thread, in their order. */
function turned({ detail }: Value, block: ArrayBuffer): ArrayBuffer {
  if (!(detail as BlockMove).transposes) return block;
  const halves = new Uint16Array(block);
  return halves.map((_, at) => halves[(at % BLOCK_LINES) * BLOCK_LINES + Math.floor(at / BLOCK_LINES)]).buffer;
}
