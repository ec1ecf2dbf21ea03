// Reductions: rows, columns and windows are one kernel, in which some threads share the terms of each output.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { type Generated, laneList, type Value } from '@tsdnn/kernel/lean';
import type { Reduction } from '../../../problem/expression.js';
import * as extent from '../../../problem/extent.js';
import { isPerPoint, type ReduceProblem, type Store } from '../../../problem/problem.js';
import type { LaunchDetails } from '../../context.js';
import type { Moments } from '../../moments.js';
import type { Shifts } from '../../place.js';
import { accumulate, combineLanes, identityOf, stagesOf } from '../../reductions.js';
import { type Point, SCALAR } from '../../tile.js';
import { movesAlong } from '../contiguity.js';
import { GroupContext, type Place, storeAll } from '../group-context.js';
import { addProducts, isSumOfProducts } from './dot.js';
import type { ReducePlan } from './plan.js';
import { shiftsOf } from './repeat.js';
import { runningMoment, type Term } from './running.js';
import { Sharers } from './sharers.js';

/** One of a thread's outputs. */
interface Output {
  readonly place: Place;
  /** False past the end of an axis. The output then repeats the last one, and stores nothing. */
  readonly exists: Value;
  /** Those of the stages so far. */
  readonly results: Map<Reduction, Value>;
}

/** A term of an output. */
interface Visit {
  readonly output: Output;
  readonly point: Point;
  /** False past the last term. */
  readonly counts: Value;
}

export function generateReduce(
  problem: ReduceProblem,
  capabilities: WorkGroupCapabilities,
  plan: ReducePlan,
): Generated<LaunchDetails> {
  const context = new GroupContext(problem, capabilities, `reduce_${plan.direction}`, plan.threads);
  context.forEachGroup(plan.outputs.blocks((plan.batches * plan.threads) / plan.sharers), (group) => {
    const thread = new ReducingThread(context, plan, group);
    if (plan.moments) thread.reduceMoments(plan.moments);
    else for (const stage of stagesOf(problem)) thread.reduce(stage);
    thread.store();
  });
  return context.finish();
}

class ReducingThread {
  private readonly sharers: Sharers;
  private readonly outputs: readonly Output[];
  /** Points remember their values, so all stages share the loads of these. */
  private readonly held: readonly Visit[];
  private passes = 0;

  constructor(
    private readonly context: GroupContext,
    private readonly plan: ReducePlan,
    group: Value,
  ) {
    const { builder } = context;
    const [perBatch, shifts] = [plan.threads / plan.sharers, shiftsOf(plan.repeat)];
    const widestStage = Math.max(...stagesOf(context.problem).map((stage) => stage.length));
    this.sharers = new Sharers(context, plan, widestStage * shifts.length * plan.batches);
    this.outputs = laneList(plan.batches).flatMap((batch) => {
      const offset = builder.add(this.sharers.output, batch * perBatch);
      const first = plan.outputs.locate(context, group, plan.batches * perBatch, offset);
      return shifts.map((steps) => this.outputAt(first, steps));
    });
    this.held = this.visit(context.extent(0), plan.heldTurns);
  }

  /** `alongside` gets the same visits. */
  reduce(stage: readonly Reduction[], alongside?: (visits: readonly Visit[]) => void): void {
    const { builder } = this.context;
    const totals = this.outputs.flatMap((output) =>
      stage.map((reduction) => {
        const variable = builder.variable(identityOf(this.context, reduction, this.lanesOf(reduction)));
        return { output, reduction, variable };
      }),
    );
    this.forAllTerms((visits) => {
      for (const { output, reduction, variable } of totals) {
        const total = visits
          .filter((visit) => visit.output === output)
          .reduce((sum, visit) => this.accumulate(reduction, sum, visit), builder.read(variable));
        builder.write(variable, total);
      }
      alongside?.(visits);
    });
    const results = this.sharers.combine(
      totals.map(({ reduction, variable }) => {
        const total = builder.read(variable);
        return { reduction, value: this.plan.direction === 'rows' ? combineLanes(builder, reduction, total) : total };
      }),
    );
    for (const [at, { output, reduction }] of totals.entries()) output.results.set(reduction, results[at]);
  }

  /** Both in one pass, for a thread with one row. */
  reduceMoments(moments: Moments): void {
    const { context, plan } = this;
    const { builder } = context;
    const { first, second, center } = moments;
    const [output] = this.outputs;
    const termOf = ({ point, counts }: Visit): Term => ({
      value: builder.splat(point.evaluate(first.operand), plan.vector.lanes),
      counts,
    });
    const running = runningMoment(builder, moments, termOf(this.visit(context.extent(0), 1)[0]).value);
    this.reduce([first], (visits) => running.add(visits.map(termOf)));
    const own = running.measuredFrom(withResults(context.pointAt([output.place]), output).evaluate(center));
    const [total] = this.sharers.combine([{ reduction: second, value: combineLanes(builder, second, own) }]);
    output.results.set(second, total);
  }

  store(): void {
    const { context, plan } = this;
    const { builder, problem } = context;
    const everywhere = problem.stores.filter((store) => isPerPoint(problem, store));
    const once = problem.stores.filter((store) => !everywhere.includes(store));
    if (everywhere.length > 0) {
      this.forAllTerms((visits) => this.storeAt(visits, everywhere));
    }
    builder.if(builder.lt(this.sharers.rank, 1), () => {
      const vector = plan.direction === 'rows' ? SCALAR : plan.vector;
      const pointOf = (output: Output): Point => withResults(context.pointAt([output.place], vector), output);
      this.storeAt(
        this.outputs.map((output) => ({ output, point: pointOf(output) })),
        once,
      );
    });
  }

  private outputAt({ coordinates, inside }: Place, shifts: Shifts): Output {
    const { context, plan } = this;
    const { builder } = context;
    const moved = { ...coordinates };
    let exists = builder.constant('bool', 1);
    for (const axis in shifts) {
      const { size } = context.problem.axes[axis];
      moved[axis] = builder.add(coordinates[axis], shifts[axis]);
      if (shifts[axis] === 0 || extent.isMultiple(size, plan.repeat[axis])) continue;
      exists = builder.and(exists, builder.lt(moved[axis], context.extent(size)));
      moved[axis] = builder.min(moved[axis], builder.max(builder.sub(context.extent(size), 1), 0));
    }
    return { place: { coordinates: moved, inside }, exists, results: new Map() };
  }

  private storeAt(visits: readonly Omit<Visit, 'counts'>[], stores: readonly Store[]): void {
    // A target may also be a source.
    for (const { point } of visits) for (const { value } of stores) point.evaluate(value);
    for (const output of this.outputs) {
      const points = visits.filter((visit) => visit.output === output).map(({ point }) => point);
      this.context.builder.if(output.exists, () => storeAll(points, stores));
    }
  }

  private accumulate(reduction: Reduction, total: Value, { point, counts }: Visit): Value {
    const { builder } = this.context;
    if (!this.isDot(reduction)) return accumulate(builder, reduction, total, point, counts);
    const isTerm = builder.and(counts, point.inside(reduction.bounds));
    return builder.select(isTerm, addProducts(builder, reduction, total, point, this.plan.vector.lanes), total);
  }

  private isDot(reduction: Reduction): boolean {
    return this.plan.direction === 'rows' && isSumOfProducts(reduction, this.plan.vector.axis);
  }

  /**
   * Builds `body` for the held turns, and in a loop for any others. The loops go forth and back in turns, so that each
   * starts with what is still in the caches.
   */
  private forAllTerms(body: (visits: readonly Visit[]) => void): void {
    const { context, plan } = this;
    const { builder } = context;
    for (const { point, output } of this.held) withResults(point, output);
    body(this.held);
    const end = context.extent(plan.terms.blocks(plan.sharers * plan.loopTurns));
    const isBackward = this.passes++ % 2 === 1 && plan.heldTurns === 0;
    builder.loop(plan.heldTurns / plan.loopTurns, end, 1, (counter) => {
      const round = isBackward ? builder.max(builder.sub(builder.sub(end, 1), counter), 0) : counter;
      body(this.visit(round, plan.loopTurns));
    });
  }

  private visit(round: Value, turns: number): Visit[] {
    const { context, plan } = this;
    return Array.from({ length: turns }).flatMap((_, turn) => {
      const offset = context.builder.add(this.sharers.rank, turn * plan.sharers);
      const term = plan.terms.locate(context, round, turns * plan.sharers, offset);
      return this.outputs.map((output) => ({
        output,
        point: withResults(context.pointAt([output.place, term], plan.vector), output),
        counts: term.inside,
      }));
    });
  }

  /** A total that is the same for all the outputs of a vector stays a scalar. */
  private lanesOf(reduction: Reduction): number {
    const { direction, vector } = this.plan;
    if (this.isDot(reduction)) return 1;
    return direction === 'rows' || movesAlong(reduction, vector.axis) ? vector.lanes : 1;
  }
}

function withResults(point: Point, { results }: Output): Point {
  for (const [reduction, result] of results) point.define(reduction, result);
  return point;
}
