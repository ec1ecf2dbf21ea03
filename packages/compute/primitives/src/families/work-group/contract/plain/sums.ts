// The sums that a thread keeps in registers, on a device or for types without a matrix unit.
import type { Input, LocalBuffer, Value } from '@tsdnn/kernel';
import { type ContractProblem, sumTypeOf } from '../../../../problem/problem.js';
import { multiplyAdd } from '../../../products.js';
import { WIDEST_LANES } from '../../device.js';
import type { GroupContext } from '../../group-context.js';
import { type Share, shareSums } from '../exchange.js';
import type { Stage } from './stage.js';
import type { Tiling } from './tiling.js';

/**
 * Threads take a tile's lines in pairs. Local memory serves vectors twice as fast where each thread reads the same one
 * as a near neighbour, and this way that holds for both factors.
 */
const PAIR = 2;

/** A thread has blocks of four by four, spread over the tile so that neighbouring threads read adjacent vectors. */
export class ThreadSums {
  private readonly slice: Value;
  private readonly firstLine: Value;
  private readonly starts: readonly Value[];
  private readonly variables: readonly (readonly Value[])[];

  constructor(
    private readonly context: GroupContext,
    private readonly problem: ContractProblem,
    private readonly tiling: Tiling,
  ) {
    const { builder } = context;
    const { height, width, threadHeight, threadWidth, slices } = tiling;
    const [down, across] = [height / threadHeight, width / threadWidth];
    const [slice, pair, column, partner] = context.unflatten(context.thread, [slices, down / PAIR, across, PAIR]);
    this.slice = slice;
    this.firstLine = builder.mul(builder.add(builder.mul(pair, PAIR), partner), WIDEST_LANES);
    this.starts = Array.from({ length: threadWidth / WIDEST_LANES }, (_, block) =>
      builder.mul(builder.add(column, block * across), WIDEST_LANES),
    );
    this.variables = Array.from({ length: threadHeight }, () =>
      this.starts.map(() => builder.variable(builder.constant(sumTypeOf(problem), 0, WIDEST_LANES))),
    );
  }

  /** Adds the products of the terms that the thread's slice has in the staged tiles. */
  multiply(lines: Stage, columns: Stage): void {
    const { builder } = this.context;
    const terms = this.tiling.depth / this.tiling.slices;
    const firstTerm = builder.mul(this.slice, terms);
    let sums = this.read();
    for (let term = 0; term < terms; term++) {
      const blocks = Array.from({ length: this.tiling.threadHeight / WIDEST_LANES }, (_, block) =>
        lines.read(firstTerm, term, this.lineAt(block * WIDEST_LANES)),
      );
      const vectors = this.starts.map((start) => columns.read(firstTerm, term, start));
      sums = sums.map((line, at) => {
        const scalar = builder.extract(blocks[Math.floor(at / WIDEST_LANES)], at % WIDEST_LANES);
        return line.map((sum, block) => multiplyAdd(builder, this.problem, scalar, vectors[block], sum));
      });
    }
    for (const [at, line] of sums.entries()) {
      for (const [block, sum] of line.entries()) builder.write(this.variables[at][block], sum);
    }
  }

  /** Slices add up their sums in `local`, which must be free, in a fixed order, and share the result out anew. */
  finish(local: LocalBuffer): Share {
    const { context, starts } = this;
    const { builder } = context;
    const { height, width, slices } = this.tiling;
    const own = this.read();
    if (slices === 1) {
      return { vectors: own, starts, lineAt: (line) => this.lineAt(line), isUsed: builder.constant('bool', 1) };
    }
    for (const [at, line] of own.entries()) {
      const index = builder.mul(builder.add(builder.mul(this.slice, height), this.lineAt(at)), width);
      for (const [block, sum] of line.entries()) builder.store(local, builder.add(index, starts[block]), sum);
    }
    builder.barrier();
    return shareSums(context, { local, type: sumTypeOf(this.problem), slices, height, width, pitch: width });
  }

  private read(): Value[][] {
    return this.variables.map((line) => line.map((variable) => this.context.builder.read(variable)));
  }

  private lineAt(line: Input): Value {
    const { builder } = this.context;
    const blockStep = (this.tiling.height / this.tiling.threadHeight) * WIDEST_LANES;
    const within = builder.add(
      builder.mul(builder.div(line, WIDEST_LANES), blockStep),
      builder.rem(line, WIDEST_LANES),
    );
    return builder.add(this.firstLine, within);
  }
}
