// Matrices in local memory, as a unit finds them from the address of their first element.
import { MATRIX_ELEMENT_BYTES } from '../../ir/fragments.js';
import type { LocalBuffer, Value } from '../../ir/kernel-function.js';
import { PIECE_BYTES, swizzleOffset, type TileLayout } from '../../ir/local-tiles.js';
import type { Cooperation } from './cooperation.js';
import type { Actor } from './ordered-buffer.js';

/** A matrix with the lines and positions of a fragment, which `threads` threads name together. */
export interface TileMatrix {
  readonly address: Value;
  readonly layout: TileLayout;
  readonly lines: number;
  readonly positions: number;
  readonly threads: number;
}

const ELEMENT_ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Int32Array } as const;

/** The bits of the elements, line by line. */
export function readTile(shared: Cooperation, instruction: Value, actor: Actor, matrix: TileMatrix): Int32Array {
  const { buffer } = shared.pointer(matrix.address);
  const result = new Int32Array(matrix.lines * matrix.positions);
  const piece = new ELEMENT_ARRAYS[MATRIX_ELEMENT_BYTES[matrix.layout.element]](new ArrayBuffer(PIECE_BYTES));
  const bytes = new Uint8Array(piece.buffer);
  forEachPiece(shared, instruction, actor, matrix, (byte, length, place, step) => {
    bytes.set(buffer.readBytes(instruction, actor, byte, length * piece.BYTES_PER_ELEMENT));
    for (let at = 0; at < length; at++) result[place + at * step] = piece[at];
  });
  return result;
}

/** Takes 32-bit elements, and a tile whose lines in memory are the matrix's. */
export function writeTile(
  shared: Cooperation,
  instruction: Value,
  actor: Actor,
  matrix: TileMatrix,
  words: Int32Array,
): void {
  const { buffer } = shared.pointer(matrix.address);
  forEachPiece(
    shared,
    instruction,
    actor,
    { ...matrix, layout: { ...matrix.layout, runsAlongSum: true } },
    (byte, length, place) =>
      buffer.writeBytes(instruction, actor, byte, new Uint8Array(words.slice(place, place + length).buffer)),
  );
}

/** A piece has `length` elements, which lie from `place` on in the matrix, `step` apart. */
function forEachPiece(
  shared: Cooperation,
  instruction: Value,
  { thread }: Actor,
  { address, layout, lines, positions, threads }: TileMatrix,
  visit: (byte: number, length: number, place: number, step: number) => void,
): void {
  const { lineBytes, panelBytes, runsAlongSum, isSwizzled } = layout;
  const elementBytes = MATRIX_ELEMENT_BYTES[layout.element];
  const { byteOffset } = address.buffer as LocalBuffer;
  shared.uniform(instruction, address, thread, threads);
  const start = byteOffset + shared.pointer(address).byteIn(thread);
  const [height, width] = runsAlongSum ? [lines, positions] : [positions, lines];
  const [lineStep, step] = runsAlongSum ? [positions, 1] : [1, positions];
  for (let line = 0; line < height; line++) {
    for (let along = 0; along < width; along += PIECE_BYTES / elementBytes) {
      const bytes = along * elementBytes;
      const within =
        panelBytes === undefined ? bytes : Math.floor(bytes / lineBytes) * panelBytes + (bytes % lineBytes);
      const byte = start + line * lineBytes + within;
      const length = Math.min(PIECE_BYTES / elementBytes, width - along);
      visit(
        (isSwizzled ? swizzleOffset(byte, lineBytes) : byte) - byteOffset,
        length,
        line * lineStep + along * step,
        step,
      );
    }
  }
}
