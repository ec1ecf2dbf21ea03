// Contractions on warpgroups. One thread keeps a ring of stages filled with boxes of both factors, while teams of
// threads multiply them. A group takes many tiles in turn, so the next one's factors come while the sums are stored.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { BLOCK_THREADS, CopyBuilder, type Generated, laneList, MatrixBuilder, type Value } from '@tsdnn/kernel/lean';
import * as extent from '../../../../problem/extent.js';
import type { LaunchDetails } from '../../../context.js';
import { Ring } from '../../boxes/ring.js';
import { GroupContext } from '../../group-context.js';
import type { Workload } from '../cost.js';
import type { TilePosition } from '../epilogue.js';
import { stepsOf, type TileGrid, tileGrid } from '../grid.js';
import { Epilogue } from './epilogue.js';
import { Feed } from './feed.js';
import type { WarpgroupPlan } from './tiling.js';

export function generateWarpgroupContract(
  workload: Workload,
  capabilities: WorkGroupCapabilities,
  plan: WarpgroupPlan,
): Generated<LaunchDetails> {
  return new KernelWriter(workload, capabilities, plan).generate();
}

class KernelWriter {
  private readonly context: GroupContext;
  private readonly copies: CopyBuilder;
  private readonly feeds: readonly Feed[];
  /** One that no earlier launch writes. */
  private readonly early: Feed | undefined;
  private readonly subgroup: Value;
  private readonly epilogue: Epilogue;
  private readonly ring: Ring;
  private readonly steps: Value;
  private readonly grid: TileGrid;
  /** The subgroups that multiply. The next one loads. */
  private readonly workers: number;

  constructor(
    workload: Workload,
    capabilities: WorkGroupCapabilities,
    private readonly plan: WarpgroupPlan,
  ) {
    const { unit, tiling } = plan;
    const { height, width, depth, teams, stages, residents } = tiling;
    this.workers = (teams * unit.threads) / BLOCK_THREADS;
    const threads = teams * unit.threads + BLOCK_THREADS;
    this.context = new GroupContext(
      workload.problem,
      capabilities,
      `contract_warpgroup_${height}x${width}x${depth}`,
      threads,
    );
    const { builder } = this.context;
    this.copies = new CopyBuilder(builder);
    this.copies.shareUnit(residents);
    this.subgroup = this.copies.subgroup();
    this.feeds = workload.factors.map((factor, at) => new Feed(this.context, plan, factor, at));
    this.early = this.feeds.find((_, at) => workload.factors[at].access.buffer.kind === 'constant');
    // The clamp tells range analysis what the branch on the roles sees to.
    this.epilogue = new Epilogue(this.context, workload.factors, plan, builder.min(this.subgroup, this.workers - 1));
    this.ring = new Ring(builder, stages, this.workers);
    this.steps = stepsOf(this.context, depth);
    this.grid = tileGrid(this.context, workload.factors, [height, width]);
  }

  generate(): Generated<LaunchDetails> {
    const { context, copies, subgroup, workers } = this;
    const { builder } = context;
    const { tiling } = this.plan;
    context.forFewGroups(this.grid.count, tiling.groups, (group) => {
      builder.barrier();
      builder.if(builder.eq(subgroup, workers), () => builder.if(copies.isLeader(), () => this.loadEarly(group)));
      copies.awaitEarlierLaunches();
      builder.if(
        builder.lt(subgroup, workers),
        () => {
          this.forEachTile(group, (tile, round) => this.multiply(tile, round));
          this.epilogue.finish();
        },
        () => builder.if(copies.isLeader(), () => this.forEachTile(group, (tile, round) => this.load(tile, round))),
      );
    });
    return context.finish();
  }

  private forEachTile(group: Value, body: (tile: TilePosition, round: Value) => void): void {
    const { context, grid } = this;
    const { builder } = context;
    const { groups } = this.plan.tiling;
    if (extent.surelyAtMost(grid.count, groups)) {
      body(grid.tileAt(group), builder.constant('index', 0));
      return;
    }
    builder.loop(group, context.extent(grid.count), groups, (number) =>
      body(grid.tileAt(number), builder.div(number, groups)),
    );
  }

  /** While the launch before still runs, constant weights already fill the ring. */
  private loadEarly(group: Value): void {
    const { context, copies, early } = this;
    const { builder } = context;
    for (const map of [...this.feeds.flatMap((feed) => feed.tensorMaps), ...this.epilogue.tensorMaps]) {
      copies.prefetchTensorMap(map);
    }
    if (!early) return;
    const tile = this.grid.tileAt(group);
    builder.loop(0, builder.min(this.steps, this.plan.tiling.stages), 1, (step) =>
      this.beginStage(early, tile, step, step),
    );
  }

  private load(tile: TilePosition, round: Value): void {
    const { ring, feeds, early } = this;
    const { builder } = this.context;
    const first = early ?? feeds[0];
    const second = feeds[1 - feeds.indexOf(first)];
    builder.loop(0, this.steps, 1, (step) => {
      const turn = this.turnOf(round, step);
      const hasBegun = builder.and(builder.eq(round, 0), builder.lt(step, early ? this.plan.tiling.stages : 0));
      builder.if(builder.not(hasBegun), () => {
        ring.awaitFree(turn);
        this.beginStage(first, tile, step, turn);
      });
      second.load(tile, step, ring.stageOf(turn), ring.destinationOf(turn));
    });
  }

  /** Announces the bytes of both factors, and loads one. */
  private beginStage(feed: Feed, tile: TilePosition, step: Value, turn: Value): void {
    const { builder } = this.context;
    const { ring, feeds } = this;
    ring.announce(turn, builder.add(feeds[0].bytesOf(tile), feeds[1].bytesOf(tile)));
    feed.load(tile, step, ring.stageOf(turn), ring.destinationOf(turn));
  }

  private multiply(tile: TilePosition, round: Value): void {
    const { copies, ring, steps } = this;
    const { builder } = this.context;
    const { unit, tiling } = this.plan;
    const matrices = new MatrixBuilder(builder, unit);
    const ownHeight = tiling.height / tiling.teams;
    const team = builder.div(builder.min(this.subgroup, this.workers - 1), unit.threads / BLOCK_THREADS);
    const store = this.epilogue.start(tile, round);
    const sums = laneList(ownHeight / unit.rows).map(() => matrices.sums(tiling.width));
    const releaseBefore = (step: Value): void =>
      builder.if(builder.and(copies.isLeader(), builder.lt(0, step)), () =>
        ring.release(this.turnOf(round, builder.max(builder.sub(step, 1), 0))),
      );
    builder.loop(0, steps, 1, (step) => {
      const turn = this.turnOf(round, step);
      const [rows, columns] = this.feeds.map((feed) => feed.tileOf(ring.stageOf(turn)));
      ring.awaitFull(turn);
      matrices.batch(() => {
        for (let term = 0; term < tiling.depth; term += unit.terms) {
          for (const [block, fragment] of sums.entries()) {
            const side = builder.add(builder.mul(team, ownHeight), block * unit.rows);
            matrices.multiply(fragment, { tile: rows, side, term }, { tile: columns, side: 0, term });
          }
        }
      });
      matrices.await(1);
      releaseBefore(step);
    });
    matrices.await();
    releaseBefore(steps);
    store(sums);
  }

  /** That of a step in the group's tile number `round`. */
  private turnOf(round: Value, step: Value): Value {
    const { builder } = this.context;
    return builder.add(builder.mul(round, this.steps), step);
  }
}
