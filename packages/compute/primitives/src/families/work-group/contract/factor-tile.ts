// The points of a factor that a group's tile takes in each step along the sum.
import type { Input, Value } from '@tsdnn/kernel';
import { axesWith } from '../../../problem/problem.js';
import type { Point } from '../../tile.js';
import { FlatAxes } from '../flat-axes.js';
import type { GroupContext, Place } from '../group-context.js';
import type { Factor } from './factors.js';

/** Number `block` along a factor's side, within `batch`. It has `length` points, and `depth` terms in a step. */
export interface TileSpan {
  readonly batch: Place;
  readonly block: Value;
  readonly length: number;
  readonly depth: number;
}

export class FactorTile {
  /** How far a vector reaches along the side and along the sum. One of them is 1. */
  readonly sideLanes: number;
  readonly termLanes: number;
  private readonly side: FlatAxes;
  private readonly terms: FlatAxes;

  constructor(
    private readonly context: GroupContext,
    private readonly factor: Factor,
    private readonly span: TileSpan,
  ) {
    const { problem } = context;
    const { runsAlongSum, vector } = factor;
    const steps = { [vector.axis]: vector.lanes };
    this.side = new FlatAxes(problem, factor.side, steps);
    this.terms = new FlatAxes(problem, axesWith(problem, 'reduced'), steps);
    [this.sideLanes, this.termLanes] = runsAlongSum ? [1, vector.lanes] : [vector.lanes, 1];
  }

  /** `along` and `term` count vectors. Terms past the end load as zeros. */
  pointAt(step: Input, along: Input, term: Input): Point {
    const { context, factor, span } = this;
    // Points past the end of the side repeat others. Their sums are never stored, so they need no check.
    const { coordinates } = this.side.locate(context, span.block, span.length / this.sideLanes, along);
    const places = [span.batch, { coordinates }, this.terms.locate(context, step, span.depth / this.termLanes, term)];
    if (factor.panels) {
      const panel = context.builder.div(coordinates[factor.side[0]], factor.panels.width);
      places.push({ coordinates: { [context.problem.axes.length]: panel } });
    }
    return context.pointAt(places, factor.vector);
  }
}
