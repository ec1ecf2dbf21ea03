// The sums that a subgroup keeps in the fragments of its matrix unit.
import {
  type Input,
  type LocalBuffer,
  type LocalTile,
  laneList,
  MatrixBuilder,
  sumTypeFor,
  type Value,
  WORD_BYTES,
} from '@tsdnn/kernel/lean';
import { WIDEST_LANES } from '../../device.js';
import type { GroupContext } from '../../group-context.js';
import { epilogueVector, storeSums, type TilePosition } from '../epilogue.js';
import { shareSums } from '../exchange.js';
import { budgetOf, fragmentColumns, type MatrixTiling, roundHeight, SUMS_PADDING, type Supply } from './tiling.js';

/** Subgroups take rows of fragments in turn, so that the first few of all make a band of the group's tile. */
export class SubgroupSums {
  /** In one step. An even number. */
  private readonly products: number;
  private readonly matrices: MatrixBuilder;
  private readonly slice: Value;
  private readonly rows: readonly Value[];
  private readonly columns: readonly Value[];
  private readonly sums: readonly (readonly Value[])[];
  /** Each set has the left fragments and the right ones. Two serve the even and the odd products. */
  private readonly factors: readonly (readonly (readonly Value[])[])[];

  constructor(
    private readonly context: GroupContext,
    private readonly supply: Supply,
    private readonly tiling: MatrixTiling,
  ) {
    const { builder } = context;
    const { unit, transfers } = supply;
    const { height, width, depth, ownHeight, ownWidth, slices } = tiling;
    const [down, columns] = [height / ownHeight, fragmentColumns(unit)];
    const subgroup = builder.div(context.thread, unit.threads);
    const [slice, row, column] = context.unflatten(subgroup, [slices, down, width / ownWidth]);
    const matrices = new MatrixBuilder(builder, unit);
    this.matrices = matrices;
    this.slice = slice;
    this.products = depth / slices / unit.terms;
    this.rows = laneList(ownHeight / unit.rows).map((at) => builder.mul(builder.add(row, at * down), unit.rows));
    this.columns = laneList(ownWidth / columns).map((at) => builder.add(builder.mul(column, ownWidth), at * columns));
    this.sums = this.rows.map(() => this.columns.map(() => matrices.sums(columns)));
    this.factors = laneList(budgetOf(unit).sets).map(() => [
      this.rows.map(() => matrices.left(transfers[0].type)),
      this.columns.map(() => matrices.right(transfers[1].type, columns)),
    ]);
  }

  /** Begins a step whose tiles are whole. */
  begin(tiles: readonly LocalTile[]): void {
    if (this.factors.length > 1) this.load(0, 0, tiles);
  }

  /** Makes a step's products. `advance` is called once its tiles have been read, and must `begin` the next step. */
  multiplyStep(tiles: readonly LocalTile[], advance: () => void): void {
    const { products } = this;
    if (this.factors.length === 1) {
      this.context.builder.loop(0, products, 1, (product) => {
        this.load(0, product, tiles);
        this.multiply(0);
      });
      advance();
      return;
    }
    for (const product of laneList(products)) {
      if (product + 1 < products) this.load((product + 1) % 2, product + 1, tiles);
      else advance();
      this.multiply(product % 2);
    }
  }

  /** Passes the sums through `local` band by band, and from there through the epilogue. */
  finish(local: LocalBuffer, position: TilePosition): void {
    const { context, supply, tiling } = this;
    const { builder } = context;
    const { width, slices } = tiling;
    const [height, pitch] = [roundHeight(tiling, supply), width + SUMS_PADDING];
    const rounds = tiling.height / height;
    const rowsPerRound = this.rows.length / rounds;
    const type = sumTypeFor(supply.transfers[0].type);
    const factors = supply.transfers.map(({ factor }) => factor);
    // Lines start at multiples of the padding.
    const most = Math.min(SUMS_PADDING, (height * width) / context.threads);
    const lanes = Math.max(WIDEST_LANES, epilogueVector(context, factors, most).lanes);
    const start = builder.mul(this.slice, height * pitch);
    const layout = { element: type, runsAlongSum: true, lineBytes: pitch * WORD_BYTES, isSwizzled: false };
    const storeBand = (band: number): void => {
      for (const [at, line] of this.sums.slice(band * rowsPerRound, (band + 1) * rowsPerRound).entries()) {
        for (const [column, sums] of line.entries()) {
          this.matrices.store(sums, { ...layout, buffer: local, start }, this.rows[at], this.columns[column]);
        }
      }
    };
    // Fragments cannot be indexed, so branches choose them, and the epilogue is written out only once.
    builder.loop(0, rounds, 1, (round) => {
      builder.barrier();
      for (const band of laneList(rounds)) builder.if(builder.eq(round, band), () => storeBand(band));
      builder.barrier();
      const share = shareSums(
        context,
        { local, type, slices, height, width, pitch },
        builder.mul(round, height),
        lanes,
      );
      storeSums(context, factors, position, share);
    });
  }

  private load(set: number, product: Input, tiles: readonly LocalTile[]): void {
    const { builder } = this.context;
    const term = builder.mul(builder.add(builder.mul(this.slice, this.products), product), this.supply.unit.terms);
    this.factors[set].forEach((fragments, at) => {
      for (const [place, side] of [this.rows, this.columns][at].entries()) {
        this.matrices.load(fragments[place], { tile: tiles[at], side, term });
      }
    });
  }

  private multiply(set: number): void {
    const [lefts, rights] = this.factors[set];
    for (const fragment of [...lefts, ...rights]) this.matrices.round(fragment);
    for (const [row, line] of this.sums.entries()) {
      for (const [column, sums] of line.entries()) this.matrices.multiply(sums, lefts[row], rights[column]);
    }
  }
}
