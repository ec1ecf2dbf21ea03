// Carries a factor's tiles from global memory through registers to local memory, where its side is contiguous.
import { type Input, type LocalBuffer, loadedType, type Value } from '@tsdnn/kernel/lean';
import { scalarsOf } from '../../../lanes.js';
import { factorAt } from '../../../products.js';
import { LINE_WORDS, WIDEST_LANES } from '../../device.js';
import type { GroupContext } from '../../group-context.js';
import { FactorTile, type TileSpan } from '../factor-tile.js';
import type { Factor } from '../factors.js';

/** Where a thread's vector starts in the tile, counted in vectors along the way that the factor runs. */
interface Cell {
  readonly along: Value;
  readonly term: Value;
  /** False for the threads that a small tile has no vector for. */
  readonly isUsed: Value;
}

/** The words that a tile of `length` points along the side and `depth` terms takes in local memory. */
export function stagedWords(factor: Factor, length: number, depth: number): number {
  return length * depth + (depth / factor.vector.lanes) * skewOf(factor, depth);
}

/**
 * A factor that runs along the sum is turned round as it is stored, so neighbouring threads write a whole number of
 * lines apart. This many words after the terms of each vector move them to different banks.
 */
function skewOf({ runsAlongSum, vector }: Factor, depth: number): number {
  return runsAlongSum ? Math.max(WIDEST_LANES, (LINE_WORDS * vector.lanes) / depth) : 0;
}

export class Stage {
  private readonly source: FactorTile;
  private readonly cells: readonly Cell[];
  private readonly registers: readonly Value[];

  /** The tile lies `offset` words into `local`. */
  constructor(
    private readonly context: GroupContext,
    private readonly factor: Factor,
    private readonly tile: TileSpan,
    private readonly local: LocalBuffer,
    private readonly offset: number,
  ) {
    const { builder, threads } = context;
    const { runsAlongSum, vector } = factor;
    this.source = new FactorTile(context, factor, tile);
    const [length, depth] = [tile.length / this.source.sideLanes, tile.depth / this.source.termLanes];
    const [lines, width] = runsAlongSum ? [length, depth] : [depth, length];
    this.cells = Array.from({ length: Math.ceil((lines * width) / threads) }, (_, turn) => {
      const [line, position] = context.cell(turn, width);
      const [along, term] = runsAlongSum ? [builder.rem(line, lines), position] : [position, builder.rem(line, lines)];
      return { along, term, isUsed: builder.lt(line, lines) };
    });
    this.registers = this.cells.map(() =>
      builder.variable(builder.constant(loadedType(local.element), 0, vector.lanes)),
    );
  }

  /** Starts the loads of the tile at `step` along the sum. Terms past the end are zeros. */
  fetch(step: Input): void {
    const { context, factor } = this;
    const { builder } = context;
    this.cells.forEach(({ along, term }, at) => {
      const point = this.source.pointAt(step, along, term);
      const value = factorAt(builder, point, point.load(factor.access), factor.value, this.registers[at].type);
      builder.write(this.registers[at], value);
    });
  }

  /** Stores what was fetched last. */
  put(): void {
    const { builder } = this.context;
    this.cells.forEach(({ along, term, isUsed: mask }, at) => {
      const value = builder.read(this.registers[at]);
      const index = builder.add(this.startOf(term), builder.mul(along, this.source.sideLanes));
      const parts = this.source.termLanes === 1 ? [value] : scalarsOf(builder, value);
      for (const [lane, part] of parts.entries()) {
        builder.store(this.local, index, part, { mask, offset: lane * this.tile.length });
      }
    });
  }

  /** The vector at `along` on the side, for term `firstTerm + term`. `firstTerm` is a multiple of the widest lanes. */
  read(firstTerm: Value, term: number, along: Value): Value {
    const { builder } = this.context;
    const vectors = builder.add(
      builder.div(firstTerm, this.source.termLanes),
      Math.floor(term / this.source.termLanes),
    );
    const index = builder.add(this.startOf(vectors), along);
    return builder.load(this.local, index, {
      lanes: WIDEST_LANES,
      offset: (term % this.source.termLanes) * this.tile.length,
    });
  }

  private startOf(termVectors: Value): Value {
    const { builder } = this.context;
    const pitch = this.source.termLanes * this.tile.length + skewOf(this.factor, this.tile.depth);
    return builder.add(builder.mul(termVectors, pitch), this.offset);
  }
}
