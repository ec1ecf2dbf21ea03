// Builds the operations of one matrix unit. It hides how each layout gets its fragments from and to local memory.
import type { FactorType, MatrixUnit } from '@tsdnn/core';
import {
  BLOCK_LINES,
  BLOCK_THREADS,
  blockOf,
  type Fragment,
  fragmentOf,
  MATRIX_ELEMENT_BYTES,
  perRegisterOf,
  placeOf,
  registersOf,
  sumTypeFor,
} from './fragments.js';
import type { KernelBuilder } from './kernel-builder.js';
import { laneList, type Value } from './kernel-function.js';
import { type LocalTile, layoutOf, PIECE_BYTES, tileIndex } from './local-tiles.js';
import { ELEMENT_BYTES } from './operations.js';
import type { Input } from './value-builder.js';

/** The part of a local tile that starts at row or column `side` and at `term`. */
export interface TilePart {
  readonly tile: LocalTile;
  readonly side: Input;
  readonly term: Input;
}

/** The most blocks that one instruction moves. */
const MOST_BLOCKS = 4;

/** Half of the last place that a `tf32` keeps, in the bits of an `f32`. */
const HALF_TF32_STEP = 0x1000;

export class MatrixBuilder {
  /** Within the unit. */
  readonly thread: Value;

  constructor(
    private readonly builder: KernelBuilder,
    readonly unit: MatrixUnit,
  ) {
    this.thread = builder.rem(builder.thread(0), unit.threads);
  }

  sums(columns: number = this.unit.columns): Value {
    return this.declare(this.describeSums(columns));
  }

  left(element: FactorType): Value {
    const { unit } = this;
    return this.declare({ unit, role: 'left', element, lines: unit.rows, positions: unit.terms });
  }

  right(element: FactorType, columns: number = this.unit.columns): Value {
    const { unit } = this;
    return this.declare({ unit, role: 'right', element, lines: columns, positions: unit.terms });
  }

  /** With `quads`, registers `2i` and `2i + 1` of 16 columns of sums, packed, are register `i` of a 16-bit left factor. */
  read(fragment: Value, register: number): Value {
    return this.builder.cooperate('readFragment', [fragment], register, undefined, fragment.type);
  }

  write(fragment: Value, register: number, value: Input): void {
    this.builder.cooperate('writeFragment', [fragment, this.builder.coerce(value, fragment.type)], register);
  }

  /** What this thread has in a register: for sums, the row and the column. */
  placeOf(fragment: Value, register: number): [line: Value, position: Value] {
    return placeOf<Value>(this.builder, fragmentOf(fragment), this.thread, register);
  }

  /** The same for sums of any width. */
  placeOfSum(register: number): [row: Value, column: Value] {
    return placeOf<Value>(this.builder, this.describeSums(this.unit.maxColumns), this.thread, register);
  }

  /**
   * Fills a factor. Lines in memory are multiples of 16 bytes. Where the tile does not run along the sum, the buffer's
   * elements must be as wide as the factor's, except for 16-bit `quads` and for an `opaque` unit.
   */
  load(fragment: Value, part: TilePart): void {
    const { layout } = this.unit;
    const { tile } = part;
    if (layout === 'opaque') {
      this.builder.cooperate('loadFragment', [fragment, this.addressOf(part)], 0, layoutOf(tile));
    } else if (layout === 'quads' && (tile.runsAlongSum || MATRIX_ELEMENT_BYTES[tile.element] === 2)) {
      this.loadBlocks(fragment, part);
    } else if (layout === 'columns' && tile.runsAlongSum && tile.buffer.element === 's32') {
      this.loadColumnWords(fragment, part);
    } else this.loadRegisters(fragment, part);
  }

  /** For a factor that was just filled. The unit drops the low bits of a `tf32`, and that bias would add up. */
  round(fragment: Value): void {
    const { builder } = this;
    if (fragmentOf(fragment).element !== 'tf32') return;
    for (const register of laneList(registersOf(fragmentOf(fragment)))) {
      const bits = this.read(fragment, register);
      const isNumber = builder.lt(builder.abs(builder.bitcast(bits, 'f32')), Infinity);
      this.write(fragment, register, builder.select(isNumber, builder.add(bits, HALF_TF32_STEP), bits));
    }
  }

  /** Stores sums at `row` and `column` of a tile of 32-bit elements, whose lines in memory are rows. */
  store(sums: Value, tile: LocalTile, row: Input, column: Input): void {
    const { builder, unit } = this;
    if (unit.layout === 'opaque') {
      const address = builder.address(tile.buffer, tileIndex(builder, tile, row, column));
      builder.cooperate('storeFragment', [sums, address], 0, layoutOf(tile));
      return;
    }
    const lanes = unit.layout === 'quads' ? 2 : 1;
    for (let register = 0; register < registersOf(fragmentOf(sums)); register += lanes) {
      const [line, position] = this.placeOf(sums, register);
      const index = tileIndex(builder, tile, builder.add(row, line), builder.add(column, position));
      const value = builder.pack(laneList(lanes).map((lane) => this.read(sums, register + lane)));
      builder.store(tile.buffer, index, builder.bitcast(value, tile.buffer.element === 'f32' ? 'f32' : 's32'));
    }
  }

  /**
   * Stores 16 columns of 16-bit results at `row` and `column` of a tile. `words` are the four registers of a left
   * factor. The lines in memory are rows, or columns if the tile does not run along the sum.
   */
  storeWords(words: readonly Value[], tile: LocalTile, row: Input, column: Input): void {
    const { builder, unit } = this;
    const fragment: Fragment = { unit, role: 'left', element: tile.element, lines: unit.rows, positions: unit.terms };
    const address = this.blockAddress(fragment, 0, MOST_BLOCKS, { tile, side: row, term: column });
    builder.cooperate('storeBlocks', [address, ...words], 0, { count: MOST_BLOCKS, transposes: !tile.runsAlongSum });
  }

  /** Only an asynchronous unit takes tiles or `keeps`. If a tile does not run along the sum, its elements have 16 bits. */
  multiply(sums: Value, left: Value | TilePart, right: Value | TilePart, keeps?: Value): void {
    const { builder } = this;
    const factors = [left, right].map((factor) =>
      'tile' in factor ? this.addressOf({ ...factor, tile: { ...factor.tile, isSwizzled: false } }) : factor,
    );
    const [leftLayout, rightLayout] = [left, right].map((factor) =>
      'tile' in factor ? layoutOf(factor.tile) : undefined,
    );
    const operands = [sums, ...factors, keeps ?? builder.constant('bool', 1)];
    builder.cooperate('multiplyFragments', operands, 0, { left: leftLayout, right: rightLayout });
  }

  /** Builds `products` as one batch. This and `await` add nothing for a unit that is not asynchronous. */
  batch(products: () => void): void {
    if (this.unit.isAsynchronous) this.builder.cooperate('beginProducts', []);
    products();
    if (this.unit.isAsynchronous) this.builder.cooperate('commitProducts', []);
  }

  /** Waits for all batches but the latest `inFlight`. */
  await(inFlight = 0): void {
    if (this.unit.isAsynchronous) this.builder.cooperate('awaitProducts', [], inFlight);
  }

  subgroupBarrier(): void {
    this.builder.cooperate('subgroupBarrier', []);
  }

  private describeSums(columns: number): Fragment {
    const { unit } = this;
    return { unit, role: 'sums', element: sumTypeFor(unit.types[0]), lines: unit.rows, positions: columns };
  }

  private declare(fragment: Fragment): Value {
    return this.builder.cooperate('fragment', [], 0, fragment, fragment.element === 'f32' ? 'f32' : 's32');
  }

  private indexOf({ tile, side, term }: TilePart): Value {
    return tile.runsAlongSum ? tileIndex(this.builder, tile, side, term) : tileIndex(this.builder, tile, term, side);
  }

  private addressOf(part: TilePart): Value {
    return this.builder.address(part.tile.buffer, this.indexOf(part));
  }

  private loadBlocks(fragment: Value, part: TilePart): void {
    const registers = registersOf(fragmentOf(fragment));
    for (let first = 0; first < registers; first += MOST_BLOCKS) {
      const count = Math.min(MOST_BLOCKS, registers - first);
      const address = this.blockAddress(fragmentOf(fragment), first, count, part);
      this.builder.cooperate('loadBlocks', [fragment, address], first, { count, transposes: !part.tile.runsAlongSum });
    }
  }

  /** The line in memory that this thread names for `count` blocks from register `first`. */
  private blockAddress(fragment: Fragment, first: number, count: number, { tile, side, term }: TilePart): Value {
    const { builder, thread } = this;
    const block = builder.rem(builder.div(thread, BLOCK_LINES), count);
    const [low, high] = [builder.rem(block, 2), builder.div(block, 2)];
    const [start, lowStep, highStep] = [first, 1, 2].map((register) => blockOf(fragment, register));
    const [line, position] = [0, 1].map((axis) =>
      builder.add(builder.add(builder.mul(low, lowStep[axis]), builder.mul(high, highStep[axis])), start[axis]),
    );
    const firstRow = builder.mul(builder.div(thread, BLOCK_THREADS), 2 * BLOCK_LINES);
    const own = builder.rem(thread, BLOCK_LINES);
    return this.addressOf({
      tile,
      side: builder.add(side, builder.add(builder.add(firstRow, line), tile.runsAlongSum ? own : 0)),
      term: builder.add(term, builder.add(position, tile.runsAlongSum ? 0 : own)),
    });
  }

  /** A thread's right factor is a run of words. A register of its left one is a word, or a half that its neighbour leaves. */
  private loadColumnWords(fragment: Value, { tile, side, term }: TilePart): void {
    const { builder } = this;
    const described = fragmentOf(fragment);
    const lanes = described.role === 'right' ? PIECE_BYTES / ELEMENT_BYTES.s32 : 1;
    const bits = 8 * perRegisterOf(described) * MATRIX_ELEMENT_BYTES[tile.element];
    const isOdd = builder.eq(builder.rem(this.thread, 2), 1);
    for (let first = 0; first < registersOf(described); first += lanes) {
      const [line, position] = this.placeOf(fragment, first);
      const index = this.indexOf({ tile, side: builder.add(side, line), term: builder.add(term, position) });
      const words = builder.load(tile.buffer, index, { lanes });
      for (const lane of laneList(lanes)) {
        const word = builder.extract(words, lane);
        const own = bits === 32 ? word : builder.select(isOdd, builder.shiftRight(word, bits), word);
        this.write(fragment, first + lane, own);
      }
    }
  }

  private loadRegisters(fragment: Value, { tile, side, term }: TilePart): void {
    const { builder } = this;
    const described = fragmentOf(fragment);
    const bits = 8 * ELEMENT_BYTES[tile.buffer.element];
    const perLoad = ELEMENT_BYTES[tile.buffer.element] / MATRIX_ELEMENT_BYTES[tile.element];
    const loads = perRegisterOf(described) / perLoad;
    for (const register of laneList(registersOf(described))) {
      const [line, position] = this.placeOf(fragment, register);
      const parts = laneList(loads).map((at) => {
        const part = {
          tile,
          side: builder.add(side, line),
          term: builder.add(builder.add(term, position), at * perLoad),
        };
        const loaded = builder.bitcast(builder.load(tile.buffer, this.indexOf(part)), 's32');
        const unsigned = tile.buffer.element === 's8' ? builder.and(loaded, 2 ** bits - 1) : loaded;
        return at === 0 ? unsigned : builder.shiftLeft(unsigned, at * bits);
      });
      this.write(
        fragment,
        register,
        parts.reduce((word, part) => builder.or(word, part)),
      );
    }
  }
}
