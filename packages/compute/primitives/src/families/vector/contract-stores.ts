// How a contraction's sums reach memory. Converting and storing them needs other units than multiplying does, so a
// tile may leave its sums in local memory, for the next tile to finish row by row between its own steps.
import type { LocalBuffer, Value } from '@tsdnn/kernel';
import { linearsOf, nodesOf, resultOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem, sumTypeOf } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import { Tile, type Vectorization } from '../tile.js';
import type { PanelPlace } from './contract-panels.js';
import { stepsOf } from './contract-tile.js';
import { vectorMasks } from './grid.js';

/** Stores the tile at `origin`, whose sums `sumAt` gives row by row. */
export function storeSums(
  context: KernelContext,
  problem: ContractProblem,
  vector: Vectorization,
  origin: readonly Value[],
  [rows, vectors]: readonly number[],
  sumAt: (at: number) => Value,
): void {
  const masks = vectorMasks(context, problem, vector, origin, vectors);
  const tile = new Tile(context, origin, vector);
  for (let at = 0; at < rows * vectors; at++) {
    const column = at % vectors;
    const shifts = { [vector.axis - 1]: Math.floor(at / vectors), [vector.axis]: column * vector.lanes };
    const point = tile.at(shifts, { mask: masks[column] }).define(resultOf(sumTypeOf(problem)), sumAt(at));
    for (const store of problem.stores) point.store(store);
  }
}

/** The latest tile of one panel, while it waits. */
export class WaitingTile {
  /** Its origin along the row axes. */
  private readonly coordinates: ReadonlyMap<number, Value>;
  private readonly rows: Value;
  private readonly stored: Value;

  /** `sums` has room for `mostRows` rows of the panel. */
  constructor(
    private readonly context: KernelContext,
    private readonly problem: ContractProblem,
    private readonly vector: Vectorization,
    private readonly panel: PanelPlace,
    private readonly sums: LocalBuffer,
    private readonly mostRows: number,
  ) {
    const counter = (): Value => context.builder.variable(context.extent(0));
    this.coordinates = new Map(axesWith(problem, 'row').map((axis) => [axis, counter()]));
    this.rows = counter();
    this.stored = counter();
    this.preload();
  }

  /** Loads the bias and the scales. Each row's loads merge with these, and what is computed from them moves here. */
  private preload(): void {
    const { context, problem, vector, panel } = this;
    const fixed = nodesOf(problem.stores.map(({ value }) => value)).filter(
      (node) =>
        node.kind === 'load' &&
        node.access.lookups.length === 0 &&
        linearsOf(node).every(({ coefficients }) => axesWith(problem, 'row').every((axis) => coefficients[axis] === 0)),
    );
    const tile = new Tile(context, panel.origin, vector);
    vectorMasks(context, problem, vector, panel.origin, panel.vectors).forEach((mask, column) => {
      for (const node of fixed) tile.at({ [vector.axis]: column * vector.lanes }, { mask }).evaluate(node);
    });
  }

  /** As many as fall to so many `steps` of the sum, which are stored in good time for the end. */
  storeNextRows(steps: number): void {
    const { builder } = this.context;
    const allSteps = stepsOf(this.problem);
    for (let turn = 0; turn < (this.mostRows * steps) / allSteps; turn++) {
      const row = builder.read(this.stored);
      builder.if(builder.lt(row, builder.read(this.rows)), () => {
        this.storeRow(row);
        builder.write(this.stored, builder.add(this.bounded(row, this.mostRows), 1));
      });
    }
  }

  storeRemainingRows(): void {
    const { builder } = this.context;
    const [from, to] = [this.stored, this.rows].map((count) => this.bounded(builder.read(count), this.mostRows + 1));
    builder.loop(from, to, 1, (row) => this.storeRow(row));
  }

  replace(origin: readonly Value[], sums: readonly Value[]): void {
    const { builder } = this.context;
    this.storeRemainingRows();
    for (const [at, sum] of sums.entries()) builder.store(this.sums, at * this.vector.lanes, builder.read(sum));
    for (const [axis, coordinate] of this.coordinates) builder.write(coordinate, origin[axis]);
    builder.write(this.rows, sums.length / this.panel.vectors);
    builder.write(this.stored, 0);
  }

  private storeRow(given: Value): void {
    const { context, problem, vector, panel } = this;
    const { builder } = context;
    const { lanes } = vector;
    const row = this.bounded(given, this.mostRows);
    const origin = panel.origin.map((start, axis) => {
      const coordinate = this.coordinates.get(axis);
      if (!coordinate) return start;
      const first = this.bounded(builder.read(coordinate), extent.range(problem.axes[axis].size)[1]);
      return axis === vector.axis - 1 ? builder.add(first, row) : first;
    });
    const place = builder.mul(row, panel.vectors * lanes);
    storeSums(context, problem, vector, origin, [1, panel.vectors], (at) =>
      builder.load(this.sums, place, { lanes, offset: at * lanes }),
    );
  }

  /** What a variable holds has no known range, which would make all indices wide. */
  private bounded(value: Value, limit: number): Value {
    const { builder } = this.context;
    return builder.min(builder.max(value, 0), limit - 1);
  }
}
