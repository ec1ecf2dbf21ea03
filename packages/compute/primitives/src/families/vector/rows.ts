// Reductions whose lanes lie along a reduced axis: softmax, the normalisations, sums of rows.
import type { VectorCapabilities } from '@tsdnn/core';
import type { LocalBuffer, Value } from '@tsdnn/kernel';
import { type Expression, nodesOf, type Reduction } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, isPerPoint, type Problem, type Store, sizeOf } from '../../problem/problem.js';
import { costOf } from '../analysis.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { accumulate, combine, combineLanes, identityOf, stagesOf } from '../reductions.js';
import { type Point, Tile, type Vectorization } from '../tile.js';
import { placeAxes, share, taskTarget, vectorMasks, zeroOrigin } from './grid.js';
import { forEachTile, tileCount, wholeTiles } from './segments.js';

/** Independent partial results of a reduction, so that one need not wait for the last. */
const PARTIALS = 4;

/** What costs more than this, and is needed by a later pass too, is kept in local memory and not computed again. */
const WORTH_KEEPING_COST = 8;

/** A vector of the row, and the partial result that it goes to. */
interface Visit {
  readonly point: Point;
  readonly mask: Value | undefined;
  readonly partial: number;
  /** Its first element's position along the lanes' axis. */
  readonly position: Value;
}

export class RowKernel {
  private readonly context: KernelContext;
  private readonly stages: Reduction[][];
  private readonly perPoint: Store[];
  private readonly outerAxes: number[];
  private readonly vectorCount: extent.Extent;
  /** The row is then straight-line code, and each pass finds the values of the last in registers. */
  private readonly fitsRegisters: boolean;
  /** By pass: the values that it keeps for later ones. */
  private readonly kept: Map<Expression, LocalBuffer>[];

  constructor(
    private readonly problem: Problem,
    private readonly capabilities: VectorCapabilities,
    private readonly vector: Vectorization,
    open: ContextOpener,
  ) {
    this.stages = stagesOf(problem);
    this.perPoint = problem.stores.filter((store) => isPerPoint(problem, store));
    this.outerAxes = axesWith(problem, 'reduced').filter((axis) => axis !== vector.axis);
    this.vectorCount = extent.ceilDivide(problem.axes[vector.axis].size, vector.lanes);
    const isSingleRun = this.outerAxes.length === 0;
    this.fitsRegisters =
      isSingleRun && typeof this.vectorCount === 'number' && this.vectorCount <= capabilities.vectorRegisters / 2;
    this.context = open(this.fitsRegisters ? 'reduce_short_rows' : 'reduce_rows');

    const length = extent.range(this.vectorCount)[1] * vector.lanes;
    let room = isSingleRun && !this.fitsRegisters ? capabilities.level2Bytes / 4 : 0;
    this.kept = this.stages.map((_, pass) => {
      const buffers = new Map<Expression, LocalBuffer>();
      for (const node of this.sharedWithLaterPasses(pass)) {
        room -= length * Float32Array.BYTES_PER_ELEMENT;
        if (room >= 0) buffers.set(node, this.context.builder.local('f32', length));
      }
      return buffers;
    });
  }

  build(): KernelContext {
    const { context, problem } = this;
    const rowAxes = axesWith(problem, 'kept');
    const rows = sizeOf(problem, rowAxes);
    const tasks = Math.min(taskTarget(problem, this.capabilities), extent.typical(rows));
    context.forEachGroup(tasks, (task) => {
      const [from, to] = share(context, rows, tasks, task);
      context.builder.loop(from, to, 1, (row) => {
        this.computeRow(placeAxes(context, problem, zeroOrigin(context, problem), rowAxes, row));
      });
    });
    return context;
  }

  /** The outermost costly values that both this pass and a later one compute. */
  private sharedWithLaterPasses(pass: number): Expression[] {
    const isReduction = (node: Expression): boolean => node.kind === 'reduce';
    const operandsOf = (stage: Reduction[]): Expression[] => stage.map((reduction) => reduction.operand);
    const computed = new Set(nodesOf(operandsOf(this.stages[pass]), isReduction));
    const later = [...this.stages.slice(pass + 1).flatMap(operandsOf), ...this.perPoint.map((store) => store.value)];
    // A pass skips the terms outside its bounds, so it would keep only a part of the row.
    if (this.stages[pass].some((reduction) => reduction.bounds.length > 0)) return [];
    return nodesOf(later, (node) => isReduction(node) || computed.has(node)).filter(
      (node) =>
        computed.has(node) &&
        node.type === 'f32' &&
        nodesOf([node], isReduction).some((part) => part.kind === 'load') &&
        costOf([node], isReduction) > WORTH_KEEPING_COST,
    );
  }

  private computeRow(origin: readonly Value[]): void {
    const { context, problem, vector } = this;
    const { builder } = context;
    const results = new Map<Expression, Value>();
    const held = this.fitsRegisters ? this.visitsAt(origin, extent.concrete(this.vectorCount)) : undefined;
    const runPass = (pass: number, body: (visit: Visit) => void): void => {
      const prepare = (visit: Visit): void => {
        for (const [reduction, value] of results) visit.point.define(reduction, value);
        for (const [node, buffer] of this.kept.slice(0, pass).flatMap((buffers) => [...buffers])) {
          visit.point.define(node, builder.load(buffer, visit.position, { lanes: vector.lanes }));
        }
        body(visit);
      };
      if (held) held.forEach(prepare);
      else this.loopOverRow(origin, this.outerAxes, prepare);
    };

    this.stages.forEach((stage, pass) => {
      const count = Math.max(1, Math.min(PARTIALS, held?.length ?? PARTIALS));
      const partials = stage.map((reduction) =>
        Array.from({ length: count }, () => builder.variable(identityOf(context, reduction, vector.lanes))),
      );
      runPass(pass, ({ point, mask, partial, position }) => {
        for (const [node, buffer] of this.kept[pass]) {
          builder.store(buffer, position, point.evaluate(node), { lanes: vector.lanes });
        }
        stage.forEach((reduction, which) => {
          const total = partials[which][partial];
          builder.write(total, accumulate(builder, reduction, builder.read(total), point, mask));
        });
      });
      stage.forEach((reduction, which) => {
        // Pairwise, which halves the wait.
        const values = partials[which].map((partial) => builder.read(partial));
        while (values.length > 1) values.push(combine(builder, reduction, ...(values.splice(0, 2) as [Value, Value])));
        results.set(reduction, combineLanes(builder, reduction, values[0]));
      });
    });

    const whole = new Tile(context, origin).at();
    for (const [reduction, value] of results) whole.define(reduction, value);
    for (const store of problem.stores) if (!this.perPoint.includes(store)) whole.store(store);
    runPass(this.stages.length, ({ point }) => {
      for (const store of this.perPoint) point.store(store);
    });
  }

  private loopOverRow(origin: readonly Value[], outerAxes: readonly number[], body: (visit: Visit) => void): void {
    const { context, problem, vector } = this;
    const [axis, ...inner] = outerAxes;
    if (axis !== undefined) {
      const size = context.extent(problem.axes[axis].size);
      context.builder.loop(0, size, 1, (at) => this.loopOverRow(origin.with(axis, at), inner, body));
      return;
    }
    const segments = wholeTiles(this.vectorCount, PARTIALS);
    forEachTile(context, segments, context.extent(0), context.extent(tileCount(segments)), ({ start, size }) => {
      this.visitsAt(origin.with(vector.axis, context.builder.mul(start, vector.lanes)), size).forEach(body);
    });
  }

  private visitsAt(origin: readonly Value[], count: number): Visit[] {
    const { context, problem, vector } = this;
    const tile = new Tile(context, origin, vector);
    return vectorMasks(context, problem, vector, origin, count).map((mask, at) => ({
      point: tile.at({ [vector.axis]: at * vector.lanes }, { mask }),
      mask,
      partial: at % PARTIALS,
      position: context.builder.add(origin[vector.axis], at * vector.lanes),
    }));
  }
}
