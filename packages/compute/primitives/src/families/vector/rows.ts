// Reductions whose lanes lie along a reduced axis: softmax, the normalisations, sums of rows.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import { type Expression, nodesOf, type Reduction } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, isPerPoint, type Problem, type Store, sizeOf, sourcesOf } from '../../problem/problem.js';
import { costOf, typicalSize } from '../analysis.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { accumulate, combineLanes, combinePartials, identityOf, stagesOf } from '../reductions.js';
import { type Point, Tile, type Vectorization } from '../tile.js';
import { chainsOf, isChain } from './chains.js';
import { placeAxes, share, taskTarget, vectorMasks, zeroOrigin } from './grid.js';
import { allocateKept, isReduction, type KeptValues, operandsOf } from './kept-values.js';
import { forEveryTile, wholeTiles } from './segments.js';
import { distantRuns, prefetchClosely, prefetchRun, sourcesInMemory, streamLargeTargets } from './traffic.js';

/** Independent partial results of a row's reduction, so that one need not wait for the last. */
const PARTIALS = 4;

/** Between two passes, a row waits for its lanes to be combined. Beyond this many vectors, that hardly shows. */
const LONGEST_JOINED_ROW = 256;

/** As many as a processor has arithmetic units. */
const MOST_ROWS_TOGETHER = 4;

/** An incomplete last set repeats the last row. From this many sets on, that costs less than sets save. */
const FEWEST_UNEVEN_SETS = 8;

/** Of the level 2 cache, for the values that one pass keeps for the next. */
const KEPT_SHARE = 1 / 4;

type Origin = readonly Value[];

/** A vector of one of the rows that go through the passes together, and the partial result that it goes to. */
interface Visit {
  readonly point: Point;
  readonly mask: Value | undefined;
  readonly row: number;
  readonly partial: number;
  /** Where its values are kept in local memory. */
  readonly position: Value;
}

/** Some vectors of each row, which one iteration takes. */
interface Stretch {
  readonly origins: readonly Origin[];
  readonly vectors: number;
  readonly visits: readonly Visit[];
}

/** The rows that go through the passes together. */
interface RowSet {
  readonly origins: readonly Origin[];
  /** Of the set that follows, where that is fetched ahead. */
  readonly next: readonly Origin[];
  /** The whole rows, where they fit the registers. */
  readonly held: Stretch | undefined;
  /** By row: the totals so far. */
  readonly results: readonly Map<Expression, Value>[];
}

export class RowKernel {
  private readonly context: KernelContext;
  private readonly stages: Reduction[][];
  /** The stores at each point. Those that need no total are made in the only pass, and the others in one of their own. */
  private readonly passing: Store[];
  private readonly perPoint: Store[];
  private readonly outerAxes: number[];
  private readonly rowAxes: number[];
  private readonly vectorCount: extent.Extent;
  private readonly partials: number;
  /** The row is then straight-line code, and each pass finds the values of the last in registers. */
  private readonly fitsRegisters: boolean;
  /** The rows that go through the passes together, so that each has work while the other waits. */
  private readonly together: number;
  /** By pass: the values that it keeps for later ones, each in `keptLength` elements for each row. */
  private readonly kept: KeptValues[];
  private readonly keptLength: number;
  /** The first and last pass fetch a little ahead. From memory, the last reduction fetches the next rows meanwhile. */
  private readonly prefetched: Readonly<Record<'sources' | 'targets' | 'nextRows', Access[]>>;

  constructor(
    private readonly problem: Problem,
    private readonly capabilities: VectorCapabilities,
    private readonly vector: Vectorization,
    open: ContextOpener,
  ) {
    this.stages = stagesOf(problem);
    const perPoint = problem.stores.filter((store) => isPerPoint(problem, store));
    const needsTotals = this.stages.length !== 1 || nodesOf(perPoint.map((store) => store.value)).some(isReduction);
    [this.passing, this.perPoint] = needsTotals ? [[], perPoint] : [perPoint, []];
    this.outerAxes = axesWith(problem, 'reduced').filter((axis) => axis !== vector.axis);
    this.rowAxes = axesWith(problem, 'kept');
    const count = extent.ceilDivide(problem.axes[vector.axis].size, vector.lanes);
    const isSingleRun = this.outerAxes.length === 0;
    this.vectorCount = count;
    this.partials = Math.max(1, Math.min(PARTIALS, extent.range(count)[1]));
    this.fitsRegisters = isSingleRun && typeof count === 'number' && count <= capabilities.vectorRegisters / 2;
    this.context = open(this.fitsRegisters ? 'reduce_short_rows' : 'reduce_rows');

    this.together = this.perPoint.length > 0 ? this.chooseTogether() : 1;
    const room = isSingleRun && !this.fitsRegisters ? capabilities.level2Bytes * KEPT_SHARE : 0;
    // A row that may be of any length keeps nothing, and then any finite length will do.
    this.keptLength = Math.min(extent.range(count)[1] * vector.lanes, capabilities.level2Bytes);
    this.kept = allocateKept(this.context.builder, this.stages, this.perPoint, this.keptLength * this.together, room);

    streamLargeTargets(this.context, problem, capabilities, vector);
    const runsOf = (accesses: Access[]): Access[] => distantRuns(this.context, problem, accesses, capabilities, vector);
    this.prefetched = {
      sources: runsOf(sourcesOf(problem)),
      targets: runsOf(perPoint.map((store) => store.target)),
      nextRows: runsOf(sourcesInMemory(problem, capabilities)),
    };
  }

  build(): KernelContext {
    const { context, problem, together } = this;
    const { builder } = context;
    const rows = sizeOf(problem, this.rowAxes);
    const sets = extent.ceilDivide(rows, together);
    const tasks = Math.min(taskTarget(problem, this.capabilities), extent.typical(sets));
    const originsOf = (set: Value): Origin[] =>
      Array.from({ length: together }, (_, at) => {
        const wanted = builder.add(builder.mul(set, together), at);
        const last = builder.max(context.extent(extent.subtract(rows, 1)), 0);
        const row = at === 0 || extent.isMultiple(rows, together) ? wanted : builder.min(wanted, last);
        return placeAxes(context, problem, zeroOrigin(context, problem), this.rowAxes, row);
      });
    context.forEachGroup(tasks, (task) => {
      const [from, to] = share(context, sets, tasks, task);
      builder.loop(from, to, 1, (set) => {
        this.computeRows(originsOf(set), this.prefetched.nextRows.length > 0 ? originsOf(builder.add(set, 1)) : []);
      });
    });
    return context;
  }

  private chooseTogether(): number {
    const { problem, capabilities } = this;
    const vectors = Math.max(1, extent.typical(this.vectorCount));
    if (vectors * typicalSize(problem, this.outerAxes) > LONGEST_JOINED_ROW) return 1;
    const rows = sizeOf(problem, this.rowAxes);
    const sums = Math.max(...this.stages.map((stage) => stage.length));
    // A quarter of the registers are for the sums, or for rows that are held.
    const registers = this.fitsRegisters ? vectors / 2 : sums * this.partials;
    for (let together = MOST_ROWS_TOGETHER; together > 1; together /= 2) {
      const sets = extent.typical(rows) / together;
      const isEven = extent.isMultiple(rows, together) || sets >= FEWEST_UNEVEN_SETS;
      const fits = together * registers <= capabilities.vectorRegisters / 4;
      if (fits && isEven && sets >= taskTarget(problem, capabilities)) return together;
    }
    return 1;
  }

  private computeRows(origins: readonly Origin[], next: readonly Origin[]): void {
    const { context, problem, perPoint } = this;
    const held = this.fitsRegisters ? this.stretchAt(origins, extent.concrete(this.vectorCount)) : undefined;
    const set: RowSet = { origins, next, held, results: origins.map(() => new Map()) };
    for (const pass of this.stages.keys()) this.reduce(set, pass);

    const perRow = problem.stores.filter((store) => !isPerPoint(problem, store));
    const wholes = origins.map((origin) => new Tile(context, origin).at());
    for (const [row, whole] of wholes.entries()) {
      for (const [reduction, value] of set.results[row]) whole.define(reduction, value);
      for (const { value } of perRow) whole.evaluate(value);
    }
    for (const whole of wholes) for (const store of perRow) whole.store(store);
    if (perPoint.length === 0) return;
    const values = perPoint.map((store) => store.value);
    this.runPass(set, this.stages.length, values, ({ point }) => {
      for (const store of perPoint) point.store(store);
    });
  }

  /** Adds the totals of a stage to the set's results. */
  private reduce(set: RowSet, pass: number): void {
    const { context, vector, passing } = this;
    const { builder } = context;
    const stage = this.stages[pass];
    const start = (reduction: Reduction): Value[] =>
      Array.from({ length: this.partials }, () => builder.variable(identityOf(context, reduction, vector.lanes)));
    const partials = set.origins.map(() => stage.map(start));
    this.runPass(set, pass, operandsOf(stage), ({ point, mask, row, partial, position }) => {
      for (const [node, buffer] of this.kept[pass]) {
        builder.store(buffer, position, point.evaluate(node), { lanes: vector.lanes });
      }
      stage.forEach((reduction, which) => {
        const total = partials[row][which][partial];
        builder.write(total, accumulate(builder, reduction, builder.read(total), point, mask));
      });
      for (const { value } of passing) point.evaluate(value);
      for (const store of passing) point.store(store);
    });
    for (const [row, totals] of set.results.entries()) {
      for (const [which, reduction] of stage.entries()) {
        const lanes = combinePartials(builder, reduction, partials[row][which]);
        totals.set(reduction, combineLanes(builder, reduction, lanes));
      }
    }
  }

  /** Calls `body` for each vector, with the results and kept values of earlier passes defined. It computes `roots`. */
  private runPass(set: RowSet, pass: number, roots: readonly Expression[], body: (visit: Visit) => void): void {
    const { builder } = this.context;
    const { lanes } = this.vector;
    const rows = set.origins.length;
    const given = new Map(this.kept.slice(0, pass).flatMap((buffers) => [...buffers]));
    const isLong = isChain(costOf(roots, (node) => isReduction(node) || given.has(node)));
    const batch = rows * (isLong ? Math.ceil(chainsOf(this.capabilities) / rows) : 1);
    const prepare = ({ point, row, position }: Visit): void => {
      for (const [reduction, value] of set.results[row]) point.define(reduction, value);
      for (const [node, buffer] of given) point.define(node, builder.load(buffer, position, { lanes }));
      // A set may hold one row twice, and work in place. So all read before any writes.
      if (isLong || pass === this.stages.length) for (const root of roots) point.evaluate(root);
    };
    const visitAll = (stretch: Stretch): void => {
      this.prefetch(pass, stretch, set.next);
      for (let first = 0; first < stretch.visits.length; first += batch) {
        const visits = stretch.visits.slice(first, first + batch);
        if (isLong) builder.interleave(visits.map((visit) => () => prepare(visit)));
        else visits.forEach(prepare);
        visits.forEach(body);
      }
    };
    if (set.held) visitAll(set.held);
    else this.loopOverRows(set.origins, this.outerAxes, visitAll);
  }

  private prefetch(pass: number, { origins, vectors }: Stretch, next: readonly Origin[]): void {
    const { context, stages, prefetched } = this;
    const count = vectors * this.vector.lanes;
    const close = pass === 0 ? prefetched.sources : pass === stages.length ? prefetched.targets : [];
    for (const [row, origin] of origins.entries()) {
      for (const access of close) prefetchClosely(context, access, origin, count);
      for (const source of pass === stages.length - 1 ? prefetched.nextRows : []) {
        const later = origin.map((coordinate, axis) => (this.rowAxes.includes(axis) ? next[row][axis] : coordinate));
        prefetchRun(context, source, context.linear(source.address, later), count);
      }
    }
  }

  private loopOverRows(
    origins: readonly Origin[],
    outerAxes: readonly number[],
    body: (stretch: Stretch) => void,
  ): void {
    const { context, problem, vector } = this;
    const [axis, ...inner] = outerAxes;
    const movedTo = (along: number, at: Value): Origin[] => origins.map((origin) => origin.with(along, at));
    if (axis !== undefined) {
      const size = context.extent(problem.axes[axis].size);
      context.builder.loop(0, size, 1, (at) => this.loopOverRows(movedTo(axis, at), inner, body));
      return;
    }
    forEveryTile(context, wholeTiles(this.vectorCount, PARTIALS), ({ start, size }) => {
      body(this.stretchAt(movedTo(vector.axis, context.builder.mul(start, vector.lanes)), size));
    });
  }

  private stretchAt(origins: readonly Origin[], vectors: number): Stretch {
    const { context, problem, vector } = this;
    const tiles = origins.map((origin) => new Tile(context, origin, vector));
    const visits = vectorMasks(context, problem, vector, origins[0], vectors).flatMap((mask, at) =>
      tiles.map((tile, row) => ({
        point: tile.at({ [vector.axis]: at * vector.lanes }, { mask }),
        mask,
        row,
        partial: at % PARTIALS,
        position: context.builder.add(origins[0][vector.axis], at * vector.lanes + row * this.keptLength),
      })),
    );
    return { origins, vectors, visits };
  }
}
