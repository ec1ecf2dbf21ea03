// Chunks of an epilogue's tensors in local memory, between their boxes and the pairs of columns that threads have.
import { bitsOf } from '@tsdnn/core';
import {
  BLOCK_LINES,
  ELEMENT_BYTES,
  type Input,
  isFloat,
  type KernelBuilder,
  type LocalBuffer,
  type LocalTile,
  laneList,
  loadedType,
  type MatrixBuilder,
  SWIZZLE_ALIGNMENT,
  tileIndex,
  type Value,
} from '@tsdnn/kernel/lean';
import { decode, encode, encodePair } from '../../../../math/formats.js';
import { BoxMover, boxLayoutOf } from '../../boxes/box-mover.js';
import type { BoxShape, BoxView } from '../../boxes/view.js';
import type { GroupContext } from '../../group-context.js';

/** Two neighbouring columns of a chunk's row. */
export interface Pair {
  readonly row: Value;
  readonly column: Value;
}

/** Four blocks of halves are stored at once. */
const PAIRS_PER_STORE = 4;

/** A tile needs only the size of its elements. */
const ELEMENTS = { 8: 'u8', 16: 'f16', 32: 'f32' } as const;

export class Chunks {
  /** Absent where the tensor is no box. */
  readonly mover: BoxMover | undefined;
  readonly chunkBytes: number;
  private readonly builder: KernelBuilder;
  private readonly buffer: LocalBuffer;
  private readonly bits: keyof typeof ELEMENTS;

  /** Makes room for `count` chunks. */
  constructor(
    context: GroupContext,
    private readonly view: BoxView | BoxShape,
    count: number,
  ) {
    this.builder = context.builder;
    this.mover = 'dimensions' in view ? new BoxMover(context, view) : undefined;
    this.chunkBytes = boxLayoutOf(view).byteLength;
    this.bits = bitsOf(view.access.dtype) as keyof typeof ELEMENTS;
    const element = this.bits === 16 ? 's32' : context.buffer(view.access).element;
    this.buffer = context.builder.local(element, (count * this.chunkBytes) / ELEMENT_BYTES[element], SWIZZLE_ALIGNMENT);
  }

  tile(chunk: Input): LocalTile {
    const { buffer } = this;
    const start = this.builder.mul(chunk, this.chunkBytes / ELEMENT_BYTES[buffer.element]);
    return { ...boxLayoutOf(this.view), buffer, start, element: ELEMENTS[this.bits], runsAlongSum: true };
  }

  /** The values from `column` on, which is a multiple of `lanes`. They lie within one piece. */
  read(tile: LocalTile, { row, column }: Pair, lanes = 2): Value {
    const { builder, bits } = this;
    if (bits !== 16) return builder.load(tile.buffer, tileIndex(builder, tile, row, column), { lanes });
    const parity = lanes === 1 ? builder.rem(column, 2) : 0;
    const index = tileIndex(builder, tile, row, builder.sub(column, parity));
    const words = builder.load(tile.buffer, index, { lanes: Math.ceil(lanes / 2) });
    const values = laneList(words.lanes).flatMap((word) =>
      [0, bits].map((position) => decode(builder, this.view.access.dtype, builder.extract(words, word), position)),
    );
    return lanes === 1 ? builder.select(builder.eq(parity, 0), values[0], values[1]) : builder.pack(values);
  }

  /** `values` has a vector for each of a subgroup's `pairs`, which are those of its sums from number `firstPair` on. */
  write(
    matrices: MatrixBuilder,
    tile: LocalTile,
    firstPair: number,
    pairs: readonly Pair[],
    values: readonly Value[],
  ): void {
    const { builder } = this;
    const { dtype } = this.view.access;
    if (dtype === 'f16' || dtype === 'bf16') {
      const words = values.map((value) =>
        encodePair(builder, dtype, builder.extract(value, 0), builder.extract(value, 1)),
      );
      for (let first = 0; first < words.length; first += PAIRS_PER_STORE) {
        matrices.storeWords(
          words.slice(first, first + PAIRS_PER_STORE),
          tile,
          0,
          ((firstPair + first) / PAIRS_PER_STORE) * 2 * BLOCK_LINES,
        );
      }
      return;
    }
    const type = loadedType(tile.buffer.element);
    for (const [at, { row, column }] of pairs.entries()) {
      const stored =
        isFloat(values[at].type) && type === 's32'
          ? encode(builder, dtype, values[at])
          : builder.convert(values[at], type);
      builder.store(tile.buffer, tileIndex(builder, tile, row, column), stored);
    }
  }
}
