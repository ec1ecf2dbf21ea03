// Carries out a transfer: brings a factor's tile for one step of the sum into local memory, whose elements are words.
import {
  CopyBuilder,
  ELEMENT_BYTES,
  type Input,
  type LocalTile,
  laneList,
  MATRIX_ELEMENT_BYTES,
  tileIndex,
  type Value,
  WORD_BYTES,
} from '@tsdnn/kernel/lean';
import { encodePair } from '../../../../math/formats.js';
import { convert } from '../../../../problem/expression.js';
import { scalarsOf } from '../../../lanes.js';
import { factorAt } from '../../../products.js';
import type { Point } from '../../../tile.js';
import type { GroupContext, Workers } from '../../group-context.js';
import { FactorTile, type TileSpan } from '../factor-tile.js';
import { isStoredAs } from '../factor-types.js';
import { decodedOf } from '../factors.js';
import type { Transfer } from './transfer.js';

/** The vectors that one thread turns into whole words. */
interface Cell {
  /** Where the first one is. Lines run as the factor does in global memory, and positions count vectors. */
  readonly line: Value;
  readonly position: Value;
  /** False for the threads that a small tile has no cell for. */
  readonly isUsed: Value;
  /** One for each vector, unless it is copied. */
  readonly registers: readonly Value[];
}

/** The lines and the vectors of each that make a cell. */
function cellShapeOf({ factor, type, isTurned }: Transfer): [lines: number, vectors: number] {
  const perWord = WORD_BYTES / MATRIX_ELEMENT_BYTES[type];
  return isTurned ? [perWord, 1] : [1, Math.max(1, perWord / factor.vector.lanes)];
}

/** Its context is one for `withTransferredTypes` of the problem. */
export class Stager {
  private readonly source: FactorTile;
  private readonly cells: readonly Cell[];
  private readonly perWord: number;

  constructor(
    private readonly context: GroupContext,
    private readonly transfer: Transfer,
    span: TileSpan,
    workers: Workers = context,
  ) {
    const { builder } = context;
    const { factor, type, method } = transfer;
    const { lanes } = factor.vector;
    this.source = new FactorTile(context, factor, span);
    this.perWord = WORD_BYTES / MATRIX_ELEMENT_BYTES[type];
    const [lines, elements] = factor.runsAlongSum ? [span.length, span.depth] : [span.depth, span.length];
    const [cellLines, cellVectors] = cellShapeOf(transfer);
    const [down, across] = [lines / cellLines, elements / lanes / cellVectors];
    const holdsWords = method === 'words' || method === 'decoded';
    const zero = builder.constant(
      holdsWords || isStoredAs(factor, type) ? 's32' : 'f32',
      0,
      holdsWords ? lanes / this.perWord : lanes,
    );
    this.cells = laneList(Math.ceil((down * across) / workers.threads)).map((turn) => {
      const [line, position] = context.cell(turn, across, workers);
      return {
        line: builder.mul(builder.rem(line, down), cellLines),
        position: builder.mul(position, cellVectors),
        isUsed: builder.lt(line, down),
        registers: method === 'copy' ? [] : laneList(cellLines * cellVectors).map(() => builder.variable(zero)),
      };
    });
  }

  /** Starts to read the tile of `step`, which may lie past the end. Only a copy touches `tile` yet. */
  fetch(step: Input, tile: LocalTile): void {
    const { context, transfer } = this;
    const { builder } = context;
    const { access, vector } = transfer.factor;
    for (const cell of this.cells) {
      for (const [at, register] of cell.registers.entries()) {
        builder.write(register, this.load(this.pointAt(step, cell, at), register));
      }
      if (transfer.method !== 'copy') continue;
      const { index, mask } = this.pointAt(step, cell, 0).locate(access);
      const place = tileIndex(builder, tile, cell.line, builder.mul(cell.position, vector.lanes));
      const buffer = context.buffer(access);
      const [target, source] = [builder.address(tile.buffer, place), builder.address(buffer, index)];
      const bytes = vector.lanes * ELEMENT_BYTES[buffer.element];
      builder.if(cell.isUsed, () =>
        new CopyBuilder(builder).copy(target, source, bytes, mask, { isRepeated: transfer.isRepeated }),
      );
    }
  }

  /** Stores what was fetched last. A copy needs `commitCopies` and `awaitCopies` instead. */
  put(tile: LocalTile): void {
    const { builder } = this.context;
    const { factor, method, isTurned } = this.transfer;
    if (method === 'copy') return;
    for (const { line, position, isUsed: mask, registers } of this.cells) {
      const vectors = registers.map((register) => builder.read(register));
      const first = builder.mul(position, factor.vector.lanes);
      const store = (words: Value, ...place: [line: Value, position: Value]): void =>
        builder.store(tile.buffer, tileIndex(builder, tile, ...place), words, { mask });
      if (method !== 'elements') store(vectors[0], line, first);
      else if (!isTurned) store(this.pack(vectors.flatMap((vector) => scalarsOf(builder, vector))), line, first);
      else {
        for (const lane of laneList(factor.vector.lanes)) {
          store(this.pack(vectors.map((vector) => builder.extract(vector, lane))), builder.add(first, lane), line);
        }
      }
    }
  }

  private pointAt(step: Input, cell: Cell, at: number): Point {
    const { builder } = this.context;
    const { factor, isTurned } = this.transfer;
    const [line, position] = [builder.add(cell.line, isTurned ? at : 0), builder.add(cell.position, isTurned ? 0 : at)];
    return factor.runsAlongSum ? this.source.pointAt(step, line, position) : this.source.pointAt(step, position, line);
  }

  /** Nothing is computed from the loaded value here if it can wait, since that would stall the thread. */
  private load(point: Point, { lanes }: Value): Value {
    const { context } = this;
    const { builder } = context;
    const { factor, type, method } = this.transfer;
    const { access, value } = factor;
    if (method === 'words') {
      const { index, mask } = point.locate(access);
      const word = builder.div(builder.max(index, 0), this.perWord);
      return builder.load(context.buffer(access), word, { lanes, mask });
    }
    if (isStoredAs(factor, type)) return builder.bitcast(point.load({ ...access, isRaw: true }), 's32');
    if (method === 'elements') return factorAt(builder, point, point.load(access), value, 'f32');
    return this.pack(scalarsOf(builder, point.evaluate(convert(decodedOf(factor), 'f32'))));
  }

  /** Takes bits as `s32`, or values as `f32`. */
  private pack(elements: readonly Value[]): Value {
    const { builder } = this.context;
    const { perWord } = this;
    const { type } = this.transfer;
    const bits = 8 * MATRIX_ELEMENT_BYTES[type];
    const words = laneList(elements.length / perWord).map((word) => {
      const fields = elements.slice(word * perWord, (word + 1) * perWord);
      if (perWord === 1) return builder.bitcast(fields[0], 's32');
      if (fields[0].type === 'f32') return encodePair(builder, type as 'f16' | 'bf16', fields[0], fields[1]);
      return fields
        .map((field, at) => builder.shiftLeft(type === 's8' ? builder.and(field, 2 ** bits - 1) : field, at * bits))
        .reduce((all, field) => builder.or(all, field));
    });
    return builder.pack(words);
  }
}
