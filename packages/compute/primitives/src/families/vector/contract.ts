// Contractions on a CPU. A task goes through its block in passes along the sum; in each pass, panel by panel; and for
// each panel, through its row tiles, whose sums stay in registers.
import type { VectorCapabilities } from '@tsdnn/core';
import type { LocalBuffer, Value } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import * as extent from '../../problem/extent.js';
import type { Bound } from '../../problem/linear.js';
import { axesWith, type ContractProblem, sizeOf, spaceOf, sumTypeOf } from '../../problem/problem.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { factorTypeOf, loadLeft, multiplyAdd, PAIRED_STEPS } from '../products.js';
import { SCALAR, Tile, type Vectorization } from '../tile.js';
import { type Blocking, chooseBlocking } from './contract-blocking.js';
import { addPairs, startPairs } from './contract-pairs.js';
import { type PanelPlace, type PanelReader, RightFactor } from './contract-panels.js';
import {
  distantResultsOf,
  NextPanel,
  type PanelUse,
  prefetchNextRows,
  prefetchTile,
  prefetchUpcoming,
  sweepWindows,
} from './contract-prefetch.js';
import { storeSums, WaitingTile } from './contract-stores.js';
import { forEachRowTile, lanesOf, placeAxes, type Range, rowTileCount, share, zeroOrigin } from './grid.js';
import { withoutLineGuards } from './line-guards.js';
import { PipelineContext } from './pipeline.js';
import { forEachTile, interiorOf, tileCount } from './segments.js';
import { forEachTap, MOST_UNROLLED_TAPS } from './taps.js';
import { streamLargeTargets } from './traffic.js';

/** The innermost loop is unrolled to about this many multiply-adds, which hides its own instructions. */
const LOOP_MULTIPLY_ADDS = 48;
const MOST_LOOP_STEPS = 4;

/** A sum this short gets no loop at all. */
const LONGEST_UNROLLED_SUM = 4;

/** One register tile in one pass. */
interface TileWork extends PanelUse {
  readonly origin: readonly Value[];
  readonly rows: number;
  readonly read: PanelReader;
  /** Its number among all the task's tiles. */
  readonly number: Value;
  readonly waiting: WaitingTile | undefined;
}

export class ContractKernel {
  private readonly problem: ContractProblem;
  private readonly guards: readonly Bound[];
  private readonly context: KernelContext;
  private readonly blocking: Blocking;
  private readonly vector: Vectorization;
  private readonly right: RightFactor;
  private readonly nextPanel: NextPanel;
  private readonly rowAxis: number;
  private readonly innermost: number;
  private readonly loopSteps: number;
  /** Whether the left factor comes from beyond the level 2 cache, in one pass. */
  private readonly streamsRows: boolean;
  private readonly distantResults: readonly Access[];
  /** The sums of all the task's tiles, between passes. */
  private readonly partials: LocalBuffer | undefined;
  /** The sums of one tile, until the next has stored them. */
  private readonly waitingSums: LocalBuffer | undefined;

  constructor(
    given: ContractProblem,
    private readonly capabilities: VectorCapabilities,
    open: ContextOpener,
  ) {
    const [guards, problem] = withoutLineGuards(given);
    [this.guards, this.problem] = [guards, problem];
    this.blocking = chooseBlocking(problem, capabilities);
    const { rows, vectors, depth, rowBlockTiles, columnBlockTiles } = this.blocking;
    this.context = open(`contract_${rows}x${vectors}`);
    this.vector = { axis: axesWith(problem, 'column')[0], lanes: lanesOf(capabilities) };
    this.right = new RightFactor(this.context, problem, this.vector, this.blocking);
    this.nextPanel = new NextPanel(this.context, problem, capabilities, this.blocking, this.right);
    streamLargeTargets(this.context, problem, capabilities, this.vector, vectors);
    this.distantResults = distantResultsOf(this.context, problem, capabilities);
    this.rowAxis = this.vector.axis - 1;
    this.innermost = problem.axes.length - 1;
    const steps = 2 ** Math.round(Math.log2(LOOP_MULTIPLY_ADDS / (rows * vectors)));
    const plainSteps = capabilities.loadsComeFirst ? 1 : Math.min(MOST_LOOP_STEPS, steps);
    this.loopSteps = problem.isPaired ? PAIRED_STEPS : plainSteps;
    this.streamsRows =
      depth === undefined && extent.typical(problem.left.buffer.byteLength) > capabilities.level2Bytes / 2;
    const sums = rowBlockTiles * columnBlockTiles * rows * vectors * this.vector.lanes;
    this.partials = depth === undefined ? undefined : this.context.builder.local(sumTypeOf(problem), sums);
    const defers = this.blocking.defersStores && depth === undefined && rowBlockTiles > 1;
    this.waitingSums = defers
      ? this.context.builder.local(sumTypeOf(problem), rows * vectors * this.vector.lanes)
      : undefined;
  }

  build(): KernelContext {
    const { context, problem, blocking } = this;
    const { builder } = context;
    const batchAxes = axesWith(problem, 'kept');
    const [rowTiles, columnTiles] = [rowTileCount(problem, blocking.rowTiling), tileCount(blocking.columns)];
    const rowBlocks = extent.ceilDivide(rowTiles, blocking.rowBlockTiles);
    const columnBlocks = extent.ceilDivide(columnTiles, blocking.columnBlockTiles);
    const counts = [sizeOf(problem, batchAxes), rowBlocks, columnBlocks];
    const size = context.extent(problem.axes[this.innermost].size);

    context.forEachGroup(extent.product(counts), (task) => {
      const [batch, rowBlock, columnBlock] = context.unflatten(task, counts);
      const origin = placeAxes(context, problem, zeroOrigin(context, problem), batchAxes, batch);
      const rowRange = share(context, rowTiles, rowBlocks, rowBlock);
      const columnRange = share(context, columnTiles, columnBlocks, columnBlock);
      const { depth } = blocking;
      if (depth === undefined) {
        this.runPass(batch, origin, rowRange, columnRange, [context.extent(0), size]);
        return;
      }
      builder.loop(0, builder.max(size, 1), depth, (step) => {
        this.runPass(batch, origin, rowRange, columnRange, [step, builder.min(builder.add(step, depth), size)]);
      });
    });
    return context;
  }

  private runPass(
    batch: Value,
    batchOrigin: readonly Value[],
    rowRange: Range,
    columnRange: Range,
    steps: Range,
  ): void {
    const { context, problem, blocking, vector, waitingSums } = this;
    const { builder } = context;
    const counts = [
      sizeOf(problem, axesWith(problem, 'kept')),
      tileCount(blocking.columns),
      rowTileCount(problem, blocking.rowTiling),
    ];
    const [batches, columnTiles, rowTiles] = counts.map(extent.typical);
    const sweep = sweepWindows(context, problem, counts[2], this.capabilities);
    forEachTile(context, blocking.columns, ...columnRange, (column) => {
      const panelOrigin = batchOrigin.with(vector.axis, builder.mul(column.start, vector.lanes));
      const panel: PanelPlace = { origin: panelOrigin, firstVector: column.start, vectors: column.size, steps };
      const read = this.right.open(panel);
      const nextPanel = this.nextPanel.distanceFrom(column.number, columnRange, steps);
      const before = builder.mul(builder.sub(column.number, columnRange[0]), blocking.rowBlockTiles);
      const waiting = waitingSums && new WaitingTile(context, problem, vector, panel, waitingSums, blocking.rows);
      forEachRowTile(context, problem, blocking.rowTiling, panelOrigin, rowRange, (origin, row) => {
        const rowNumber = builder.max(builder.sub(row.number, rowRange[0]), 0);
        const number = builder.add(before, rowNumber);
        if (context instanceof PipelineContext) {
          const panels = builder.add(builder.mul(batch, columnTiles), column.number);
          const among = builder.add(builder.mul(panels, rowTiles), row.number);
          prefetchUpcoming(context, among, batches * columnTiles * rowTiles);
        }
        sweep?.(row.number);
        builder.if(new Tile(context, origin).at().inside(this.guards), () =>
          this.computeTile({ origin, rows: row.size, panel, read, rowNumber, number, nextPanel, waiting }),
        );
      });
      waiting?.storeRemainingRows();
    });
  }

  private computeTile(work: TileWork): void {
    const { context, problem, blocking, vector, partials } = this;
    const { builder } = context;
    const { lanes } = vector;
    const { vectors, steps } = work.panel;
    const zero = builder.constant(sumTypeOf(problem), 0, lanes);
    const sums = Array.from({ length: work.rows * vectors }, () => builder.variable(zero));
    const store = (): void =>
      storeSums(context, problem, vector, work.origin, [work.rows, vectors], (at) => builder.read(sums[at]));
    if (!partials) {
      prefetchTile(context, this.distantResults, work.origin, this.rowAxis, [work.rows, vectors * lanes]);
      this.multiply(work, sums);
      if (work.waiting) work.waiting.replace(work.origin, sums);
      else store();
      return;
    }
    const place = builder.mul(work.number, blocking.rows * blocking.vectors * lanes);
    this.multiply(work, sums);
    builder.if(builder.lt(0, steps[0]), () => {
      for (const [at, sum] of sums.entries()) {
        builder.write(
          sum,
          builder.add(builder.read(sum), builder.load(partials, place, { lanes, offset: at * lanes })),
        );
      }
    });
    builder.if(
      builder.lt(steps[1], context.extent(problem.axes[this.innermost].size)),
      () => {
        for (const [at, sum] of sums.entries())
          builder.store(partials, place, builder.read(sum), { offset: at * lanes });
      },
      store,
    );
  }

  private multiply(work: TileWork, sums: readonly Value[]): void {
    const { context, problem, rowAxis } = this;
    const { builder } = context;
    const { steps, vectors } = work.panel;
    const place = { context, origin: work.origin, vector: this.vector, vectors };
    const loops = {
      bounds: problem.left.bounds,
      tileAxes: work.rows > 1 ? [rowAxis] : [],
      unrolled: this.unrolledAxes(work),
      innerSteps: this.loopSteps,
      mayGroupSteps: problem.correction && startPairs(place, problem.correction, work.panel.steps[0], sums),
      innerRange: steps,
      peelsLast: Boolean(problem.left.lacking),
      beforeLoop: (origin: readonly Value[], axes: readonly number[]) => this.right.preload(work.panel, origin, axes),
    };
    forEachTap(context, problem, work.origin, loops, (origins, assumed) => {
      if (origins.length === this.loopSteps) {
        this.nextPanel.request(work, origins[0], origins.length);
        if (this.streamsRows) prefetchNextRows(context, problem, rowAxis, origins[0], [work.rows, origins.length]);
      }
      const totals = sums.map((sum) => builder.read(sum));
      const isPaired = problem.isPaired && origins.length === PAIRED_STEPS;
      if (isPaired) addPairs(place, problem.left, origins.slice(0, 2), work.read, totals);
      this.addProducts(work, isPaired ? origins.slice(2) : origins, assumed, totals);
      for (const [at, sum] of sums.entries()) builder.write(sum, totals[at]);
      work.waiting?.storeNextRows(origins.length);
    });
  }

  private addProducts(
    { read, rows, panel: { vectors } }: TileWork,
    origins: readonly (readonly Value[])[],
    assumed: ReadonlySet<Bound>,
    totals: Value[],
  ): void {
    const { context, problem, rowAxis, vector } = this;
    const { builder } = context;
    for (const origin of origins) {
      const right = read(origin);
      const tile = new Tile(context, origin, SCALAR, assumed);
      for (let row = 0; row < rows; row++) {
        const left = loadLeft(context, problem, tile.at({ [rowAxis]: row }), origin);
        if (left.constant === 0) continue;
        const spread = builder.splat(builder.convert(left, factorTypeOf(problem)), vector.lanes);
        for (let column = 0, at = row * vectors; column < vectors; column++, at++) {
          totals[at] = multiplyAdd(builder, problem, spread, right[column], totals[at]);
        }
      }
    }
  }

  private unrolledAxes({ origin, rows }: TileWork): number[] {
    const { problem, rowAxis } = this;
    const start = origin[rowAxis].constant;
    const [low, high] = interiorOf(problem.left.bounds, rowAxis, spaceOf(problem));
    const touchesPadding = start !== undefined && rows > 1 && (start < low || start + rows > high);
    return axesWith(problem, 'reduced').filter((axis) => {
      const { size } = problem.axes[axis];
      if (typeof size !== 'number' || (axis === this.innermost && this.partials)) return false;
      const meetsRows = problem.left.bounds.some(
        ({ position: { coefficients } }) => coefficients[axis] !== 0 && coefficients[rowAxis] !== 0,
      );
      if (touchesPadding && meetsRows) return size <= MOST_UNROLLED_TAPS;
      // Then the axis goes through the elements of a word, whose places should be constants.
      if (axis === this.innermost && problem.rightValue && problem.right.address.coefficients[axis] === 0)
        return size <= MOST_UNROLLED_TAPS;
      return axis === this.innermost && size <= LONGEST_UNROLLED_SUM && !this.capabilities.loadsComeFirst;
    });
  }
}
