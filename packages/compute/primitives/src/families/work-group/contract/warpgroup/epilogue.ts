// Takes a warpgroup's sums through what is fused behind them. Each subgroup does so for its own rows, at its own pace.
import { bitsOf, type MatrixUnit } from '@tsdnn/core';
import {
  BLOCK_THREADS,
  CopyBuilder,
  type Input,
  type LocalBuffer,
  laneList,
  MatrixBuilder,
  PIECE_BYTES,
  type Value,
} from '@tsdnn/kernel/lean';
import { decode } from '../../../../math/formats.js';
import type { Access } from '../../../../problem/access.js';
import { type Expression, resultOf } from '../../../../problem/expression.js';
import type { Point, Vectorization } from '../../../tile.js';
import type { BoxPosition } from '../../boxes/box-mover.js';
import { lastOf, vectorAlong } from '../../contiguity.js';
import { FlatAxes } from '../../flat-axes.js';
import type { GroupContext } from '../../group-context.js';
import type { TilePosition } from '../epilogue.js';
import type { Factor } from '../factors.js';
import { Chunks, type Pair } from './chunks.js';
import { CHUNK_ROWS } from './outlets.js';
import type { WarpgroupPlan } from './tiling.js';

/** The loads of this many pairs of columns are in flight together. More would not fit the registers. */
const PAIRS_IN_FLIGHT = 8;

type Known = readonly [Expression, Value];

export class Epilogue {
  private readonly copies: CopyBuilder;
  /** For a subgroup's part of the unit. */
  private readonly matrices: MatrixBuilder;
  private readonly sources: readonly Chunks[];
  private readonly targets: readonly (Chunks | undefined)[];
  /** Each subgroup passes a chunk's part of each vector through here. */
  private readonly vectors: LocalBuffer | undefined;
  /** One for each subgroup, at which its sources arrive. */
  private barriers: LocalBuffer | undefined;
  private readonly subgroups: number;
  /** A subgroup's chunks in a tile: `across` for each of its team's blocks of rows. */
  private readonly chunks: number;
  private readonly across: number;

  /** `subgroup` counts those that multiply. */
  constructor(
    private readonly context: GroupContext,
    private readonly factors: readonly Factor[],
    private readonly plan: WarpgroupPlan,
    private readonly subgroup: Value,
  ) {
    const { builder } = context;
    const { unit, tiling, outlets } = plan;
    const part: MatrixUnit = { ...unit, threads: BLOCK_THREADS, rows: CHUNK_ROWS };
    this.copies = new CopyBuilder(builder);
    this.matrices = new MatrixBuilder(builder, part);
    this.subgroups = (tiling.teams * unit.threads) / BLOCK_THREADS;
    this.across = tiling.width / outlets.columns;
    this.chunks = (tiling.height / CHUNK_ROWS / this.subgroups) * this.across;
    this.sources = outlets.sources.map(({ view }) => new Chunks(context, view, this.subgroups * this.chunks));
    this.targets = outlets.targets.map((view) => view && new Chunks(context, view, this.subgroups * tiling.slots));
    const words = this.subgroups * outlets.vectors.length * outlets.columns;
    this.vectors = words > 0 ? builder.local('s32', words) : undefined;
    if (this.sources.length > 0) this.barriers = this.copies.barriers(Array(this.subgroups).fill(1));
  }

  get tensorMaps(): number[] {
    return [...this.sources, ...this.targets].flatMap((chunks) => chunks?.mover?.map ?? []);
  }

  /** Starts the loads of a group's tile number `round`. Returns what stores its sums, one fragment for each block. */
  start(tile: TilePosition, round: Value): (sums: readonly Value[]) => void {
    const { context, copies, chunks, across, plan } = this;
    const { builder } = context;
    const barrier = this.barriers && builder.address(this.barriers, this.subgroup);
    if (barrier) {
      builder.if(copies.isLeader(), () => {
        copies.arrive(barrier, chunks * this.sources.reduce((sum, { chunkBytes }) => sum + chunkBytes, 0));
        builder.loop(0, chunks, 1, (chunk) => {
          for (const source of this.sources)
            source.mover?.load(this.boxAt(tile, chunk), source.tile(this.ownChunk(chunk)), barrier);
        });
      });
    }
    const vectors = laneList(across).map((column) => this.loadVectors(tile, column));
    return (sums) => {
      if (barrier) copies.awaitPhase(barrier, builder.rem(round, 2));
      const registers = plan.outlets.columns / 2;
      const gather = (chunk: number): Value[] => [
        ...laneList(registers).map((at) =>
          this.matrices.read(sums[Math.floor(chunk / across)], (chunk % across) * registers + at),
        ),
        ...vectors[chunk % across],
      ];
      const held = gather(0).map((value) => builder.variable(value));
      // Registers cannot be indexed, so branches choose them, and the epilogue is written out only once.
      builder.loop(0, chunks, 1, (chunk) => {
        for (const later of laneList(chunks).slice(1)) {
          builder.if(builder.eq(chunk, later), () => {
            for (const [at, value] of gather(later).entries()) builder.write(held[at], value);
          });
        }
        const values = held.map((variable) => builder.read(variable));
        const slot = builder.rem(builder.add(builder.mul(round, chunks), chunk), plan.tiling.slots);
        this.storeChunk(tile, chunk, slot, values.slice(0, registers), values.slice(registers));
      });
    };
  }

  /** Local memory must outlast the boxes that read it. */
  finish(): void {
    if (this.hasBoxes) this.context.builder.if(this.copies.isLeader(), () => this.copies.awaitBoxes());
  }

  private get hasBoxes(): boolean {
    return this.targets.some((target) => target?.mover);
  }

  private ownChunk(chunk: Input): Value {
    return this.context.builder.add(this.context.builder.mul(this.subgroup, this.chunks), chunk);
  }

  /** A chunk's number along the rows and the columns of the whole problem. */
  private boxAt({ batch, blocks }: TilePosition, chunk: Input): BoxPosition {
    const { context, across, subgroup } = this;
    const { builder } = context;
    const { unit, tiling } = this.plan;
    const perTeam = unit.rows / CHUNK_ROWS;
    const block = builder.add(
      builder.mul(builder.div(subgroup, perTeam), this.chunks / across),
      builder.div(chunk, across),
    );
    const within = builder.add(builder.mul(block, perTeam), builder.rem(subgroup, perTeam));
    return {
      batch,
      lines: builder.add(builder.mul(blocks[0], tiling.height / CHUNK_ROWS), within),
      inner: builder.add(builder.mul(blocks[1], across), builder.rem(chunk, across)),
    };
  }

  /** The bits of each vector's elements in a chunk, spread over the threads. To decode them would wait for them. */
  private loadVectors(tile: TilePosition, chunk: number): Value[] {
    const { context } = this;
    const { builder } = context;
    const { columns, vectors } = this.plan.outlets;
    const side = new FlatAxes(context.problem, this.factors[1].side);
    return vectors.flatMap(({ access }) =>
      laneList(columns / BLOCK_THREADS).map((turn) => {
        const offset = builder.add(this.matrices.thread, turn * BLOCK_THREADS);
        const place = side.locate(context, this.boxAt(tile, chunk).inner, columns, offset);
        return builder.bitcast(context.pointAt([tile.batch, place]).load({ ...access, isRaw: true }), 's32');
      }),
    );
  }

  private storeChunk(
    tile: TilePosition,
    chunk: Value,
    slot: Value,
    sums: readonly Value[],
    loaded: readonly Value[],
  ): void {
    const { context, copies, matrices, targets } = this;
    const { builder, problem } = context;
    const { outlets, tiling } = this.plan;
    const box = this.boxAt(tile, chunk);
    const vectorStart = builder.mul(this.subgroup, loaded.length * BLOCK_THREADS);
    const turns = outlets.columns / BLOCK_THREADS;
    for (const [at, bits] of loaded.entries()) {
      const value = builder.bitcast(decode(builder, outlets.vectors[Math.floor(at / turns)].access.dtype, bits), 's32');
      builder.store(this.vectors as LocalBuffer, builder.add(vectorStart, matrices.thread), value, {
        offset: at * BLOCK_THREADS,
      });
    }
    const { hasBoxes } = this;
    if (hasBoxes) builder.if(copies.isLeader(), () => copies.awaitBoxes(tiling.slots - 1));
    matrices.subgroupBarrier();

    const own = builder.add(builder.mul(this.subgroup, tiling.slots), slot);
    for (let first = 0; first < sums.length / 2; first += PAIRS_IN_FLIGHT) {
      const pairs = laneList(PAIRS_IN_FLIGHT).map((at): Pair => {
        const [row, column] = matrices.placeOfSum(2 * (first + at));
        return { row, column };
      });
      const points = pairs.map((pair, at) => {
        const sum = builder.pack(sums.slice(2 * (first + at), 2 * (first + at + 1)));
        return this.define(this.pointsAt(box, pair), [
          [resultOf(sum.type), sum],
          ...this.stagedAt(chunk, vectorStart, pair),
        ]);
      });
      for (const point of points.flat()) for (const { value } of problem.stores) point.evaluate(value);
      for (const [at, store] of problem.stores.entries()) {
        const target = targets[at];
        if (!target) {
          for (const point of points.flat()) point.store(store);
          continue;
        }
        const values = points.map((lanes) =>
          builder.splat(builder.pack(lanes.map((point) => point.evaluate(store.value))), 2),
        );
        target.write(matrices, target.tile(own), first, pairs, values);
      }
    }
    if (hasBoxes) copies.publish();
    matrices.subgroupBarrier();
    for (const [at, chunks] of targets.entries()) {
      if (chunks && !chunks.mover) this.copyOut(box, chunks, own, problem.stores[at].target);
    }
    if (!hasBoxes) return;
    builder.if(copies.isLeader(), () => {
      for (const target of targets) target?.mover?.store(box, target.tile(own));
      copies.commitBoxes();
    });
  }

  /** Stores chunk number `own`, with neighbouring threads along its rows. */
  private copyOut(box: BoxPosition, chunks: Chunks, own: Value, target: Access): void {
    const { context } = this;
    const { builder, problem } = context;
    const vector = vectorAlong(problem, lastOf(this.factors[1].side), target, (8 * PIECE_BYTES) / bitsOf(target.dtype));
    const width = this.plan.outlets.columns / vector.lanes;
    const workers = { thread: this.matrices.thread, threads: BLOCK_THREADS };
    for (const turn of laneList((CHUNK_ROWS * width) / BLOCK_THREADS)) {
      const [row, offset] = context.cell(turn, width, workers);
      const values = chunks.read(chunks.tile(own), { row, column: builder.mul(offset, vector.lanes) }, vector.lanes);
      this.pointAt(box, row, offset, vector).write(target, values);
    }
  }

  /** The loads that have come to local memory, each with its value at `pair`. */
  private stagedAt(chunk: Value, vectorStart: Value, pair: Pair): Known[] {
    const { builder } = this.context;
    const { sources, vectors, columns } = this.plan.outlets;
    return [
      ...this.sources.map(
        (source, at): Known => [sources[at].node, source.read(source.tile(this.ownChunk(chunk)), pair)],
      ),
      ...vectors.map((node, at): Known => {
        const bits = builder.load(this.vectors as LocalBuffer, builder.add(vectorStart, pair.column), {
          lanes: 2,
          offset: at * columns,
        });
        return [node, builder.bitcast(bits, node.type === 'f32' ? 'f32' : 's32')];
      }),
    ];
  }

  private define(points: readonly Point[], known: readonly Known[]): readonly Point[] {
    for (const [lane, point] of points.entries()) {
      for (const [node, value] of known)
        point.define(node, points.length === 1 ? value : this.context.builder.extract(value, lane));
    }
    return points;
  }

  /** One point with two lanes, or one for each column. */
  private pointsAt(box: BoxPosition, { row, column }: Pair): Point[] {
    const { builder, problem } = this.context;
    const vector = vectorAlong(problem, lastOf(this.factors[1].side), problem.stores[0].target, 2);
    return laneList(2 / vector.lanes).map((lane) =>
      this.pointAt(box, row, builder.add(builder.div(column, vector.lanes), lane), vector),
    );
  }

  /** `offset` counts vectors along the chunk's row. */
  private pointAt({ batch, lines, inner }: BoxPosition, row: Value, offset: Value, vector: Vectorization): Point {
    const { context } = this;
    const [rows, columns] = this.factors.map(
      ({ side }) => new FlatAxes(context.problem, side, { [vector.axis]: vector.lanes }),
    );
    const line = rows.locate(context, lines, CHUNK_ROWS, row);
    const place = columns.locate(context, inner, this.plan.outlets.columns / vector.lanes, offset);
    return context.pointAt([batch, line, place], vector);
  }
}
