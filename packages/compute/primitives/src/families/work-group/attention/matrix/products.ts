// The two products of attention on one matrix unit, and the queries that it keeps for them.
import { bitsOf } from '@tsdnn/core';
import {
  BLOCK_LINES,
  blockOf,
  CopyBuilder,
  constantTermOf,
  fragmentOf,
  type LocalTile,
  laneList,
  MatrixBuilder,
  QUAD,
  type TilePart,
  type Value,
  type ValueBuilder,
} from '@tsdnn/kernel/lean';
import { encodePair } from '../../../../math/formats.js';
import { axisOf, sizeAlong } from '../../../../problem/attention.js';
import * as extent from '../../../../problem/extent.js';
import { isAligned } from '../../../lanes.js';
import type { Place } from '../../group-context.js';
import { type AttentionContext, placeAlong, type RowBlock } from '../row-block.js';
import { isStoredAs } from './operands.js';
import { type MatrixPlan, STRIP } from './plan.js';
import { OperandStages } from './stages.js';

/** A thread has two rows, and its elements of each come in neighbouring pairs. */
export const PAIR = 2;

/** The registers of a left factor. They belong to the thread's two rows in turns. */
const LEFT_REGISTERS = 4;

/** Of four cells, the one that each register of a `tf32` factor takes: a thread's second key follows the quad's first ones. */
const CELL_OF_REGISTER = [0, 2, 1, 3];

/** Which key's value must lie in a line of local memory, so that no weight has to change its thread. */
export function keyOfLine(builder: ValueBuilder, { type }: MatrixPlan, line: Value): Value {
  if (type !== 'tf32') return line;
  const whole = constantTermOf(line) - (constantTermOf(line) % (QUAD * PAIR));
  const rest = builder.sub(line, whole);
  const within = builder.rem(rest, QUAD * PAIR);
  const key = builder.add(builder.mul(builder.rem(within, QUAD), PAIR), builder.div(within, QUAD));
  return builder.add(builder.add(builder.mul(builder.div(rest, QUAD * PAIR), QUAD * PAIR), key), whole);
}

/** A register of sums, and which of the thread's rows it holds. */
export interface Cell {
  readonly fragment: Value;
  readonly register: number;
  readonly row: number;
  /** Counted from the thread's first. */
  readonly column: number;
}

export class Products {
  readonly matrices: MatrixBuilder;
  private readonly queries: readonly Value[];
  private readonly weights: readonly Value[];
  /** Where the queries are, if not in their fragments. */
  private readonly queryTile: LocalTile | undefined;

  /** `number` is the unit's among those of the group. */
  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
    private readonly number: Value,
  ) {
    this.matrices = new MatrixBuilder(context.builder, plan.unit);
    [this.queries, this.weights] = [plan.operands[0].width, plan.keysPerStep].map((terms) =>
      laneList(terms / plan.unit.terms).map(() => this.matrices.left(plan.type)),
    );
    this.queryTile = plan.stagesQueries
      ? new OperandStages(context, plan, plan.operands[0], plan.units, plan.unit.rows).tile(number)
      : undefined;
  }

  /** The thread's first column in any sums. */
  get firstColumn(): Value {
    const { builder, thread } = this.context;
    return builder.mul(builder.rem(thread, QUAD), PAIR);
  }

  /** The thread's two rows. */
  rowsOf(block: RowBlock): Required<Place>[] {
    const { builder } = this.context;
    const first = builder.mul(this.number, this.plan.unit.rows);
    return laneList(PAIR).map((row) => block.row(builder.add(first, this.matrices.placeOf(this.queries[0], row)[0])));
  }

  /** Zeros. A synchronous unit has them in fragments as wide as it loads a factor. */
  sums(columns: number): Value[] {
    const width = this.plan.unit.isAsynchronous ? columns : STRIP;
    return laneList(columns / width).map(() => this.matrices.sums(width));
  }

  /** In the order in which neighbours, packed, are the registers of left factors. */
  cellsOf(sums: readonly Value[], columns: number): Cell[] {
    const { rows, threads } = this.plan.unit;
    const width = columns / sums.length;
    return sums.flatMap((fragment, at) =>
      laneList((rows * width) / threads).map((register) => {
        const [line, position] = blockOf(fragmentOf(fragment), register);
        return { fragment, register, row: line / BLOCK_LINES, column: at * width + position };
      }),
    );
  }

  loadQueries(block: RowBlock): void {
    const { builder } = this.context;
    const rows = this.rowsOf(block);
    const words = this.queries.flatMap((fragment, at) =>
      laneList(LEFT_REGISTERS).map((register) => {
        const depth = builder.add(this.matrices.placeOf(fragment, register)[1], at * this.plan.unit.terms);
        return this.queryWord([block.batch, { coordinates: rows[register % PAIR].coordinates }], depth);
      }),
    );
    if (this.queryTile) this.stage(this.queryTile, words);
    else this.fill(this.queries, words);
  }

  /** `weights` are in the order of the scores' cells. Those of 32 bits meet their values in the order of `keyOfLine`. */
  setWeights(weights: readonly Value[]): void {
    const { builder } = this.context;
    const { type } = this.plan;
    const bitsOfCell = (at: number): Value => builder.bitcast(weights[at], 's32');
    const words =
      type === 'tf32'
        ? weights.map((_, at) => bitsOfCell(at - (at % LEFT_REGISTERS) + CELL_OF_REGISTER[at % LEFT_REGISTERS]))
        : laneList(weights.length / PAIR).map((at) =>
            encodePair(builder, type, weights[PAIR * at], weights[PAIR * at + 1]),
          );
    this.fill(this.weights, words);
  }

  /** Starts the product. For a synchronous unit, `scores` must be zeros. */
  multiplyKeys(scores: readonly Value[], keys: LocalTile): void {
    const { queries, queryTile: tile, plan } = this;
    const lefts = tile ? queries.map((_, at) => ({ tile, side: 0, term: at * plan.unit.terms })) : queries;
    this.multiply(scores, lefts, keys, false);
  }

  multiplyValues(sums: readonly Value[], values: LocalTile): void {
    this.multiply(sums, this.weights, values, true);
  }

  private multiply(
    sums: readonly Value[],
    lefts: readonly (Value | TilePart)[],
    tile: LocalTile,
    keeps: boolean,
  ): void {
    const { matrices, plan } = this;
    const { terms, isAsynchronous } = plan.unit;
    const loaded = (part: TilePart): Value => {
      const right = matrices.right(plan.type, STRIP);
      matrices.load(right, part);
      matrices.round(right);
      return right;
    };
    matrices.batch(() => {
      for (const [step, left] of lefts.entries()) {
        for (const [at, fragment] of sums.entries()) {
          const part = { tile, side: at * STRIP, term: step * terms };
          if (!isAsynchronous) matrices.multiply(fragment, left, loaded(part));
          else
            matrices.multiply(fragment, left, part, this.context.builder.constant('bool', Number(keeps || step > 0)));
        }
      }
    });
  }

  private stage(tile: LocalTile, words: readonly Value[]): void {
    const { builder } = this.context;
    const { unit, units } = this.plan;
    const copies = new CopyBuilder(builder);
    // The units take their turns at the barriers with lower names.
    const meet = (): void => copies.meet(builder.add(this.number, 1 + units), unit.threads);
    meet();
    for (const at of this.queries.keys()) {
      this.matrices.storeWords(words.slice(at * LEFT_REGISTERS, (at + 1) * LEFT_REGISTERS), tile, 0, at * unit.terms);
    }
    copies.publish();
    meet();
  }

  private fill(fragments: readonly Value[], words: readonly Value[]): void {
    for (const [at, word] of words.entries()) {
      this.matrices.write(fragments[Math.floor(at / LEFT_REGISTERS)], at % LEFT_REGISTERS, word);
    }
    for (const fragment of fragments) this.matrices.round(fragment);
  }

  /** Where it can be, one load and no arithmetic, so that nothing waits for it before the product does. */
  private queryWord(places: readonly Place[], depth: Value): Value {
    const { context, plan } = this;
    const { builder, problem } = context;
    const { query } = problem;
    const elementAt = (shift: number): Value => {
      const place = placeAlong(context, 'depth', builder.add(depth, shift));
      return builder.select(place.inside, context.pointAt([...places, place]).evaluate(query), 0);
    };
    if (plan.type === 'tf32') return builder.bitcast(elementAt(0), 's32');
    const pair = { axis: axisOf(problem, 'depth'), lanes: PAIR };
    if (isStoredAs(query, plan.type) && extent.isMultiple(sizeAlong(problem, 'depth'), PAIR)) {
      const { access } = query;
      if (access.address.coefficients[pair.axis] === 1 && access.lookups.length === 0 && isAligned(access, pair)) {
        const bits = context
          .pointAt([...places, placeAlong(context, 'depth', depth)], pair)
          .load({ ...access, isRaw: true });
        return builder.or(builder.extract(bits, 0), builder.shiftLeft(builder.extract(bits, 1), bitsOf(plan.type)));
      }
    }
    return encodePair(builder, plan.type, elementAt(0), elementAt(1));
  }
}
